;; Makes WASI's own timers, for the functions that shadow its clock.
(component
  (import "wasi:io/poll@0.2.12" (instance $poll (export "pollable" (type (sub resource)))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.12" (instance $clock
    (export "pollable" (type $timer (eq $pollable)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $timer))))))
  (core func $after (canon lower (func $clock "subscribe-duration")))
  (core module $main
    (import "wasi" "after" (func $after (param i64) (result i32)))
    (func (export "after") (param i64) (result i32) (call $after (local.get 0))))
  (core instance $main (instantiate $main (with "wasi" (instance (export "after" (func $after))))))
  (func (export "after") (param "duration" u64) (result (own $pollable))
    (canon lift (core func $main "after"))))
