;; The adapter has a memory of its own, since a runtime such as Go's takes all of the program's for its heap.
;;
;;   0        the result of a call to WASI 0.2
;;   128      a structure that is being put together for the program
;;   192      constants
;;   1024     the table of descriptors
;;   1 MiB    lists and strings, which last until the program's next call
(core module $heap
  (memory (export "memory") 17)
  (global $floor (mut i32) (i32.const 0x100000))
  (global $next (mut i32) (i32.const 0x100000))
  (func (export "clear") (global.set $next (global.get $floor)))
  (func (export "keep") (global.set $floor (global.get $next)))
  (func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32) (local $lacking i32)
    (global.get $next)
    (global.set $next (i32.and (i32.add (i32.add (global.get $next) (local.get $size)) (i32.const 7)) (i32.const -8)))
    (local.set $lacking (i32.sub (i32.shr_u (global.get $next) (i32.const 16)) (memory.size)))
    (if (i32.ge_s (local.get $lacking) (i32.const 0))
      (then (drop (memory.grow (i32.add (local.get $lacking) (i32.const 1))))))))
(core instance $heap (instantiate $heap))
(alias core export $heap "memory" (core memory $memory))
(alias core export $heap "realloc" (core func $realloc))

;; Not every engine lets one module have two memories, so the adapter reaches the program's through this one.
(core module $window
  (import "program" "memory" (memory 0))
  (func (export "load8") (param i32) (result i32) (i32.load8_u (local.get 0)))
  (func (export "load32") (param i32) (result i32) (i32.load (local.get 0)))
  (func (export "load64") (param i32) (result i64) (i64.load (local.get 0)))
  (func (export "store8") (param i32 i32) (i32.store8 (local.get 0) (local.get 1)))
  (func (export "store32") (param i32 i32) (i32.store (local.get 0) (local.get 1)))
  (func (export "store64") (param i32 i64) (i64.store (local.get 0) (local.get 1))))
