;; See helper.py.
(component
  (import "wasi:io/poll@0.2.12" (instance $poll
    (export "pollable" (type $pollable (sub resource)))
    (export "poll" (func (param "in" (list (borrow $pollable))) (result (list u32))))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.12" (instance $clock
    (export "pollable" (type $timer (eq $pollable)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $timer))))))
  (import "wasi:io/error@0.2.12" (instance $errors (export "error" (type (sub resource)))))
  (alias export $errors "error" (type $error))
  (import "wasi:io/streams@0.2.12" (instance $streams
    (export "error" (type $cause (eq $error)))
    (type $cases (variant (case "last-operation-failed" (own $cause)) (case "closed")))
    (export "stream-error" (type $failure (eq $cases)))
    (export "input-stream" (type $input (sub resource)))
    (export "[method]input-stream.blocking-skip"
      (func (param "self" (borrow $input)) (param "len" u64) (result (result u64 (error $failure)))))))
  (alias export $streams "input-stream" (type $input))
  (import "wasi:cli/stdin@0.2.12" (instance $stdin
    (export "input-stream" (type $stream (eq $input)))
    (export "get-stdin" (func (result (own $stream))))))

  ;; Bytes 0 to 31 hold results. Lists are bumped from 32, each with room for one more item.
  (core module $heap
    (memory (export "memory") 1)
    (global $next (export "next") (mut i32) (i32.const 32))
    (func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32)
      (global.get $next)
      (global.set $next (i32.add (global.get $next) (i32.add (local.get $size) (i32.const 4))))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))

  (core func $wait (canon lower (func $poll "poll") (memory $memory) (realloc $realloc)))
  (core func $after (canon lower (func $clock "subscribe-duration")))
  (core func $drop (canon resource.drop $pollable))
  (core func $open (canon lower (func $stdin "get-stdin")))
  (core func $skip (canon lower (func $streams "[method]input-stream.blocking-skip") (memory $memory)))

  (core module $main
    (import "heap" "memory" (memory 1))
    (import "heap" "next" (global $next (mut i32)))
    (import "wasi" "wait" (func $wait (param i32 i32 i32)))
    (import "wasi" "after" (func $after (param i64) (result i32)))
    (import "wasi" "drop" (func $drop (param i32)))
    (import "wasi" "open" (func $open (result i32)))
    (import "wasi" "skip" (func $skip (param i32 i64 i32)))

    (func $item (param $list i32) (param $index i32) (result i32)
      (i32.add (local.get $list) (i32.shl (local.get $index) (i32.const 2))))

    (func (export "poll") (param $list i32) (param $count i32) (result i32)
      (local $timer i32) (local $mark i32) (local $index i32) (local $kept i32) (local $ready i32)
      (local.set $mark (global.get $next))
      ;; Wait beside a 20 ms timer until something else is ready. Each turn of the loop sees the epoch.
      (loop $slice
        (global.set $next (local.get $mark))
        (local.set $timer (call $after (i64.const 20_000_000)))
        (i32.store (call $item (local.get $list) (local.get $count)) (local.get $timer))
        (call $wait (local.get $list) (i32.add (local.get $count) (i32.const 1)) (i32.const 0))
        (call $drop (local.get $timer))
        (local.set $index (i32.const 0))
        (loop $filter
          (local.set $ready (i32.load (call $item (i32.load (i32.const 0)) (local.get $index))))
          (i32.store (call $item (i32.load (i32.const 0)) (local.get $kept)) (local.get $ready))
          (local.set $kept (i32.add (local.get $kept) (i32.ne (local.get $ready) (local.get $count))))
          (local.set $index (i32.add (local.get $index) (i32.const 1)))
          (br_if $filter (i32.lt_u (local.get $index) (i32.load (i32.const 4)))))
        (br_if $slice (i32.eqz (local.get $kept))))
      (i32.store (i32.const 4) (local.get $kept))
      (loop $give-back
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (call $drop (i32.load (call $item (local.get $list) (local.get $count))))
        (br_if $give-back (local.get $count)))
      (global.set $next (i32.const 32))
      (i32.const 0))

    (func (export "drain-stdin") (result i64)
      (local $stream i32) (local $count i64)
      (local.set $stream (call $open))
      (loop $more
        (call $skip (local.get $stream) (i64.const 65536) (i32.const 0))
        (if (i32.eqz (i32.load8_u (i32.const 0)))
          (then
            (local.set $count (i64.add (local.get $count) (i64.load (i32.const 8))))
            (br $more))))
      (local.get $count)))
  (core instance $main (instantiate $main
    (with "heap" (instance $heap))
    (with "wasi" (instance
      (export "wait" (func $wait)) (export "after" (func $after)) (export "drop" (func $drop))
      (export "open" (func $open)) (export "skip" (func $skip))))))

  (func (export "poll") (param "in" (list (borrow $pollable))) (result (list u32))
    (canon lift (core func $main "poll") (memory $memory) (realloc $realloc)))
  (func (export "drain-stdin") (result u64) (canon lift (core func $main "drain-stdin"))))
