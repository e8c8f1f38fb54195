;; An extension module with the little that a VFS can't do in Python. It is in WebAssembly's text format
;; so that building it takes no C compiler. It uses only Python's stable ABI.
;;
;;   handlers, first_function   The C function pointer `first_function + N` calls `handlers[N]`.
;;   view(address, size)        A writable memoryview of any memory.
;;   text(address)              The bytes of a C string.
;;   malloc(size)               C's own.
;;   checksum(data, s0, s1)     The checksum of a write-ahead log, continued over little-endian words.
(module
  (@dylink.0 (mem-info (memory 336 3) (table 21 0)) (needed "libc.so" "libpython3.14.so"))
  (import "env" "memory" (memory 1))
  (import "env" "__indirect_function_table" (table 21 funcref))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "__table_base" (global $table i32))
  (import "env" "malloc" (func $malloc (param i32) (result i32)))
  (import "env" "PyArg_ParseTuple" (func $parse (param i32 i32 i32) (result i32)))
  (import "env" "Py_BuildValue" (func $build (param i32 i32) (result i32)))
  (import "env" "Py_DecRef" (func $release (param i32)))
  (import "env" "PyBytes_FromString" (func $new_bytes (param i32) (result i32)))
  (import "env" "PyErr_GetRaisedException" (func $take_error (result i32)))
  (import "env" "PyErr_SetRaisedException" (func $restore_error (param i32)))
  (import "env" "PyErr_WriteUnraisable" (func $report_error (param i32)))
  (import "env" "PyGC_Disable" (func $disable_gc (result i32)))
  (import "env" "PyGC_Enable" (func $enable_gc (result i32)))
  (import "env" "PyGILState_Ensure" (func $take_gil (result i32)))
  (import "env" "PyGILState_Release" (func $restore_gil (param i32)))
  (import "env" "PyList_GetItem" (func $item (param i32 i32) (result i32)))
  (import "env" "PyList_New" (func $new_list (param i32) (result i32)))
  (import "env" "PyLong_AsLong" (func $as_int (param i32) (result i32)))
  (import "env" "PyLong_FromUnsignedLong" (func $from_int (param i32) (result i32)))
  (import "env" "PyMemoryView_FromMemory" (func $new_view (param i32 i32 i32) (result i32)))
  (import "env" "PyModule_AddIntConstant" (func $add_int (param i32 i32 i32) (result i32)))
  (import "env" "PyModule_AddObjectRef" (func $add_object (param i32 i32 i32) (result i32)))
  (import "env" "PyModule_Create2" (func $new_module (param i32 i32) (result i32)))
  (import "env" "PyObject_CallFunction" (func $call_function (param i32 i32 i32) (result i32)))

  ;; The module's memory, by offset:
  ;;     0  these strings, 16 bytes apart     144  the PyModuleDef      200  its PyMethodDefs
  ;;   280  the list of handlers              288  variadic arguments   304  what $parse finds
  (data (global.get $data)
    "_bridge\00\00\00\00\00\00\00\00\00" "handlers\00\00\00\00\00\00\00\00" "first_function\00\00"
    "view\00\00\00\00\00\00\00\00\00\00\00\00" "malloc\00\00\00\00\00\00\00\00\00\00"
    "checksum\00\00\00\00\00\00\00\00" "LLLLL\00\00\00\00\00\00\00\00\00\00\00"
    "y#II\00\00\00\00\00\00\00\00\00\00\00\00" "text\00")
  (func $at (param $offset i32) (result i32) (i32.add (global.get $data) (local.get $offset)))

  (func (export "PyInit__bridge") (result i32) (local $module i32)
    (call $define (i32.const 200) (i32.const 48) (i32.const 17))
    (call $define (i32.const 216) (i32.const 64) (i32.const 18))
    (call $define (i32.const 232) (i32.const 80) (i32.const 19))
    (call $define (i32.const 248) (i32.const 128) (i32.const 20))
    (i32.store offset=164 (global.get $data) (call $at (i32.const 0)))    ;; m_name
    (i32.store offset=172 (global.get $data) (i32.const -1))              ;; m_size
    (i32.store offset=176 (global.get $data) (call $at (i32.const 200)))  ;; m_methods
    (i32.store offset=280 (global.get $data) (call $new_list (i32.const 0)))
    (local.set $module (call $new_module (call $at (i32.const 144)) (i32.const 3)))
    (drop (call $add_object (local.get $module) (call $at (i32.const 16)) (i32.load offset=280 (global.get $data))))
    (drop (call $add_int (local.get $module) (call $at (i32.const 32)) (global.get $table)))
    (local.get $module))

  (func $define (param $entry i32) (param $name i32) (param $function i32)
    (local.set $entry (call $at (local.get $entry)))
    (i32.store (local.get $entry) (call $at (local.get $name)))
    (i32.store offset=4 (local.get $entry) (i32.add (global.get $table) (local.get $function)))
    (i32.store offset=8 (local.get $entry) (i32.const 1)))                ;; METH_VARARGS

  ;; Parse a tuple into the words at 304. The format is an ending of "y#II".
  (func $arguments (param $tuple i32) (param $format i32) (result i32)
    (i32.store offset=288 (global.get $data) (call $at (i32.const 304)))
    (i32.store offset=292 (global.get $data) (call $at (i32.const 308)))
    (i32.store offset=296 (global.get $data) (call $at (i32.const 312)))
    (i32.store offset=300 (global.get $data) (call $at (i32.const 316)))
    (call $parse (local.get $tuple) (call $at (local.get $format)) (call $at (i32.const 288))))

  (func $view (param i32) (param $tuple i32) (result i32)
    (if (i32.eqz (call $arguments (local.get $tuple) (i32.const 114))) (then (return (i32.const 0))))
    (call $new_view
      (i32.load offset=304 (global.get $data)) (i32.load offset=308 (global.get $data))
      (i32.const 0x200)))                                                 ;; PyBUF_WRITE

  (func $text (param i32) (param $tuple i32) (result i32)
    (if (i32.eqz (call $arguments (local.get $tuple) (i32.const 115))) (then (return (i32.const 0))))
    (call $new_bytes (i32.load offset=304 (global.get $data))))

  (func $allocate (param i32) (param $tuple i32) (result i32)
    (if (i32.eqz (call $arguments (local.get $tuple) (i32.const 115))) (then (return (i32.const 0))))
    (call $from_int (call $malloc (i32.load offset=304 (global.get $data)))))

  (func $checksum (param i32) (param $tuple i32) (result i32)
    (local $next i32) (local $left i32) (local $s0 i32) (local $s1 i32)
    (if (i32.eqz (call $arguments (local.get $tuple) (i32.const 112))) (then (return (i32.const 0))))
    (local.set $next (i32.load offset=304 (global.get $data)))
    (local.set $left (i32.load offset=308 (global.get $data)))
    (local.set $s0 (i32.load offset=312 (global.get $data)))
    (local.set $s1 (i32.load offset=316 (global.get $data)))
    (loop $pairs
      (if (i32.ge_u (local.get $left) (i32.const 8)) (then
        (local.set $s0 (i32.add (local.get $s0) (i32.add (i32.load (local.get $next)) (local.get $s1))))
        (local.set $s1 (i32.add (local.get $s1) (i32.add (i32.load offset=4 (local.get $next)) (local.get $s0))))
        (local.set $next (i32.add (local.get $next) (i32.const 8)))
        (local.set $left (i32.sub (local.get $left) (i32.const 8)))
        (br $pairs))))
    (i32.store offset=288 (global.get $data) (local.get $s0))
    (i32.store offset=292 (global.get $data) (local.get $s1))
    (call $build (call $at (i32.const 114)) (call $at (i32.const 288))))

  ;; Call a handler with the first $count arguments. The second and the fourth may be 64-bit offsets.
  (func $handle
    (param $handler i32) (param $count i32) (param $a i32) (param $b i64) (param $c i32) (param $d i64) (param $e i32)
    (result i32)
    (local $gil i32) (local $raised i32) (local $collects i32) (local $result i32) (local $code i32)
    (local.set $gil (call $take_gil))
    ;; A connection may be closed while an exception is on its way up.
    (local.set $raised (call $take_error))
    ;; A collection could finalize a statement, and SQLite must not be entered in the middle of its I/O.
    (local.set $collects (call $disable_gc))
    (i64.store offset=288 (global.get $data) (i64.extend_i32_u (local.get $a)))
    (i64.store offset=296 (global.get $data) (local.get $b))
    (i64.store offset=304 (global.get $data) (i64.extend_i32_u (local.get $c)))
    (i64.store offset=312 (global.get $data) (local.get $d))
    (i64.store offset=320 (global.get $data) (i64.extend_i32_u (local.get $e)))
    (local.set $result (call $call_function
      (call $item (i32.load offset=280 (global.get $data)) (local.get $handler))
      (call $at (i32.sub (i32.const 101) (local.get $count)))             ;; An ending of "LLLLL".
      (call $at (i32.const 288))))
    (if (local.get $result)
      (then (local.set $code (call $as_int (local.get $result))) (call $release (local.get $result)))
      (else (local.set $code (i32.const 10)) (call $report_error (i32.const 0))))  ;; SQLITE_IOERR
    (if (local.get $collects) (then (drop (call $enable_gc))))
    (call $restore_error (local.get $raised))
    (call $restore_gil (local.get $gil))
    (local.get $code))

  ;; The same, for arguments that all have 32 bits.
  (func $handle32 (param i32 i32 i32 i32 i32 i32 i32) (result i32)
    (call $handle (local.get 0) (local.get 1) (local.get 2) (i64.extend_i32_u (local.get 3)) (local.get 4)
      (i64.extend_i32_u (local.get 5)) (local.get 6)))
  (func $handle3 (param i32 i32 i32 i32 i32) (result i32)
    (call $handle32 (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (i32.const 0) (i32.const 0)))
  (func $handle2 (param i32 i32 i32) (result i32)
    (call $handle3 (local.get 0) (i32.const 2) (local.get 1) (local.get 2) (i32.const 0)))
  (func $handle1 (param i32 i32) (result i32)
    (call $handle3 (local.get 0) (i32.const 1) (local.get 1) (i32.const 0) (i32.const 0)))

  ;; sqlite3_io_methods
  (func $close (param i32) (result i32) (call $handle1 (i32.const 0) (local.get 0)))
  (func $read (param i32 i32 i32 i64) (result i32)
    (call $handle (i32.const 1) (i32.const 4) (local.get 0) (i64.extend_i32_u (local.get 1)) (local.get 2) (local.get 3) (i32.const 0)))
  (func $write (param i32 i32 i32 i64) (result i32)
    (call $handle (i32.const 2) (i32.const 4) (local.get 0) (i64.extend_i32_u (local.get 1)) (local.get 2) (local.get 3) (i32.const 0)))
  (func $truncate (param i32 i64) (result i32)
    (call $handle (i32.const 3) (i32.const 2) (local.get 0) (local.get 1) (i32.const 0) (i64.const 0) (i32.const 0)))
  (func $sync (param i32 i32) (result i32) (call $handle2 (i32.const 4) (local.get 0) (local.get 1)))
  (func $file_size (param i32 i32) (result i32) (call $handle2 (i32.const 5) (local.get 0) (local.get 1)))
  (func $lock (param i32 i32) (result i32) (call $handle2 (i32.const 6) (local.get 0) (local.get 1)))
  (func $unlock (param i32 i32) (result i32) (call $handle2 (i32.const 7) (local.get 0) (local.get 1)))
  (func $check_reserved (param i32 i32) (result i32) (call $handle2 (i32.const 8) (local.get 0) (local.get 1)))
  (func $file_control (param i32 i32 i32) (result i32)
    (call $handle3 (i32.const 9) (i32.const 3) (local.get 0) (local.get 1) (local.get 2)))
  (func $sector_size (param i32) (result i32) (call $handle1 (i32.const 10) (local.get 0)))
  (func $characteristics (param i32) (result i32) (call $handle1 (i32.const 11) (local.get 0)))

  ;; sqlite3_vfs
  (func $open (param i32 i32 i32 i32 i32) (result i32)
    (call $handle32 (i32.const 12) (i32.const 5) (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))
  (func $delete (param i32 i32 i32) (result i32)
    (call $handle3 (i32.const 13) (i32.const 3) (local.get 0) (local.get 1) (local.get 2)))
  (func $access (param i32 i32 i32 i32) (result i32)
    (call $handle32 (i32.const 14) (i32.const 4) (local.get 0) (local.get 1) (local.get 2) (local.get 3) (i32.const 0)))
  (func $full_pathname (param i32 i32 i32 i32) (result i32)
    (call $handle32 (i32.const 15) (i32.const 4) (local.get 0) (local.get 1) (local.get 2) (local.get 3) (i32.const 0)))
  (func $randomness (param i32 i32 i32) (result i32)
    (call $handle3 (i32.const 16) (i32.const 3) (local.get 0) (local.get 1) (local.get 2)))

  (elem (global.get $table) func
    $close $read $write $truncate $sync $file_size $lock $unlock $check_reserved $file_control $sector_size
    $characteristics $open $delete $access $full_pathname $randomness $view $allocate $checksum $text))
