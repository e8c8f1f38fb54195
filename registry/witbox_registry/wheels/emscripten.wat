;; What a Pyodide wheel imports that the guest's C library lacks, or defines in another way.
;; The conversion points each such import at the export here that has its name after "witbox_".
(module
  (@dylink.0 (mem-info (memory 80 4)) (needed "libc.so"))
  (import "env" "memory" (memory 1))
  (import "env" "__memory_base" (global $scratch i32))
  (import "GOT.mem" "_CLOCK_REALTIME" (global $real_time (mut i32)))
  (import "GOT.mem" "_CLOCK_MONOTONIC" (global $monotonic (mut i32)))
  (import "env" "clock_gettime" (func $clock_gettime (param i32 i32) (result i32)))
  (import "env" "localtime_r" (func $localtime_r (param i32 i32) (result i32)))
  (import "env" "gmtime_r" (func $gmtime_r (param i32 i32) (result i32)))
  (import "env" "printf" (func $printf (param i32 i32) (result i32)))
  (import "env" "fprintf" (func $fprintf (param i32 i32 i32) (result i32)))

  ;; Emscripten names a clock by a number, where 0 is real time, and WASI by an address.
  (func (export "witbox_clock_gettime") (param $clock i32) (param $time i32) (result i32)
    (call $clock_gettime
      (select (global.get $monotonic) (global.get $real_time) (local.get $clock))
      (local.get $time)))

  ;; With one thread, nothing waits on a condition, so its clock doesn't matter.
  (func (export "witbox_pthread_condattr_setclock") (param i32 i32) (result i32) (i32.const 0))

  ;; WASI's `struct tm` has one more field after Emscripten's 44 bytes.
  (func $shortened (param $filled i32) (param $tm i32) (result i32)
    (if (i32.eqz (local.get $filled)) (then (return (i32.const 0))))
    (memory.copy (local.get $tm) (local.get $filled) (i32.const 44))
    (local.get $tm))
  (func (export "witbox_localtime_r") (param $time i32) (param $tm i32) (result i32)
    (call $shortened (call $localtime_r (local.get $time) (global.get $scratch)) (local.get $tm)))
  (func (export "witbox_gmtime_r") (param $time i32) (param $tm i32) (result i32)
    (call $shortened (call $gmtime_r (local.get $time) (global.get $scratch)) (local.get $tm)))

  ;; These are the same as the usual ones, less the code for floats.
  (func (export "witbox_iprintf") (param i32 i32) (result i32) (call $printf (local.get 0) (local.get 1)))
  (func (export "witbox_fiprintf") (param i32 i32 i32) (result i32)
    (call $fprintf (local.get 0) (local.get 1) (local.get 2)))

  ;; A Rust panic or a C++ exception traps, since the conversion took out whatever would catch it.
  (global (export "witbox___wasm_lpad_context") i32 (i32.const 64))
  (func (export "witbox__Unwind_RaiseException") (param i32) (result i32) unreachable)
  (func (export "witbox__Unwind_DeleteException") (param i32) unreachable)
  (func (export "witbox__Unwind_CallPersonality") (param i32) (result i32) unreachable)
  (func (export "witbox___cxa_allocate_exception") (param i32) (result i32) unreachable)
  (func (export "witbox___cxa_free_exception") (param i32) unreachable)
  (func (export "witbox___cxa_throw") (param i32 i32 i32) unreachable)
  (func (export "witbox___cxa_rethrow") unreachable)
  (func (export "witbox___cxa_begin_catch") (param i32) (result i32) unreachable)
  (func (export "witbox___cxa_end_catch") unreachable))
