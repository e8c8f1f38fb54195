// The tags that `throw` and `longjmp` use. Each module has its own, since nothing unwinds across modules.

.tagtype __cpp_exception i32
.hidden __cpp_exception
.globl __cpp_exception
__cpp_exception:

.tagtype __c_longjmp i32
.hidden __c_longjmp
.globl __c_longjmp
__c_longjmp:
