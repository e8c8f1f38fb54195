;; See native.py.
(component
  (import "wasi:io/poll@0.2.12" (instance $poll (export "pollable" (type (sub resource)))))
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
    (type $read (func (param "self" (borrow $input)) (param "len" u64)
      (result (result (list u8) (error $failure)))))
    (export "[method]input-stream.read" (func (type $read)))
    (export "[method]input-stream.blocking-read" (func (type $read)))))
  (alias export $streams "input-stream" (type $input))
  (alias export $streams "stream-error" (type $failure))

  ;; A result goes at 0, and its one list at 16.
  (core module $heap
    (memory (export "memory") 5)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 16)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))

  (core func $after (canon lower (func $clock "subscribe-duration")))
  (core func $take (canon lower (func $streams "[method]input-stream.read") (memory $memory) (realloc $realloc)))
  (core func $wait
    (canon lower (func $streams "[method]input-stream.blocking-read") (memory $memory) (realloc $realloc)))
  (core func $drop (canon resource.drop $input))

  (core module $main
    (import "wasi" "after" (func $after (param i64) (result i32)))
    (import "wasi" "take" (func $take (param i32 i64 i32)))
    (import "wasi" "wait" (func $wait (param i32 i64 i32)))
    (import "wasi" "drop" (func $drop (param i32)))
    (func (export "after") (param i64) (result i32) (call $after (local.get 0)))
    (func (export "read") (param $stream i32) (param $limit i64) (param $blocking i32) (result i32)
      (if (local.get $blocking)
        (then (call $wait (local.get $stream) (local.get $limit) (i32.const 0)))
        (else (call $take (local.get $stream) (local.get $limit) (i32.const 0))))
      (call $drop (local.get $stream))
      (i32.const 0)))
  (core instance $main (instantiate $main
    (with "wasi" (instance
      (export "after" (func $after)) (export "take" (func $take))
      (export "wait" (func $wait)) (export "drop" (func $drop))))))

  (func (export "after") (param "duration" u64) (result (own $pollable))
    (canon lift (core func $main "after")))
  (func (export "read") (param "stream" (borrow $input)) (param "limit" u64) (param "blocking" bool)
    (result (result (list u8) (error $failure)))
    (canon lift (core func $main "read") (memory $memory))))
