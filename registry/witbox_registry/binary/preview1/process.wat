;; Starting and ending, arguments and variables, clocks, waiting and randomness.

(func (export "run") (result i32)
  (call $open-first-descriptors)
  (call $start)
  (i32.const 0))

(func (export "proc_exit") (param $status i32)
  (call $exit (i32.and (local.get $status) (i32.const 255)))
  (unreachable))

(func (export "proc_raise") (param i32) (result i32) (i32.const 58))
(func (export "sched_yield") (result i32) (i32.const 0))

;; The last result is a list whose items are $parts strings each: an argument, or a variable's name and value.
(func $give-sizes (param $parts i32) (param $count-out i32) (param $size-out i32) (result i32)
  (local $string i32) (local $left i32) (local $total i32)
  (local.set $string (i32.load (i32.const 0)))
  (local.set $left (i32.mul (i32.load (i32.const 4)) (local.get $parts)))
  (local.set $total (local.get $left))
  (loop $each (if (local.get $left) (then
    (local.set $total (i32.add (local.get $total) (i32.load offset=4 (local.get $string))))
    (local.set $string (i32.add (local.get $string) (i32.const 8)))
    (local.set $left (i32.sub (local.get $left) (i32.const 1)))
    (br $each))))
  (call $store32 (local.get $count-out) (i32.load (i32.const 4)))
  (call $store32 (local.get $size-out) (local.get $total))
  (i32.const 0))

;; Give a string and one more byte, and then the address after them.
(func $give-ended (param $to i32) (param $string i32) (param $ending i32) (result i32)
  (local.set $to (i32.add (local.get $to) (call $give-list (local.get $to) (local.get $string) (i32.const -1))))
  (call $store8 (local.get $to) (local.get $ending))
  (i32.add (local.get $to) (i32.const 1)))

(func $give-strings (param $parts i32) (param $pointers i32) (param $to i32) (result i32)
  (local $string i32) (local $left i32)
  (local.set $string (i32.load (i32.const 0)))
  (local.set $left (i32.load (i32.const 4)))
  (loop $each (if (local.get $left) (then
    (call $store32 (local.get $pointers) (local.get $to))
    (if (i32.eq (local.get $parts) (i32.const 2)) (then
      (local.set $to (call $give-ended (local.get $to) (local.get $string) (i32.const 0x3d (; = ;))))
      (local.set $string (i32.add (local.get $string) (i32.const 8)))))
    (local.set $to (call $give-ended (local.get $to) (local.get $string) (i32.const 0)))
    (local.set $string (i32.add (local.get $string) (i32.const 8)))
    (local.set $pointers (i32.add (local.get $pointers) (i32.const 4)))
    (local.set $left (i32.sub (local.get $left) (i32.const 1)))
    (br $each))))
  (i32.const 0))

(func (export "args_sizes_get") (param i32 i32) (result i32)
  (call $get-arguments (i32.const 0))
  (call $give-sizes (i32.const 1) (local.get 0) (local.get 1)))

(func (export "args_get") (param i32 i32) (result i32)
  (call $get-arguments (i32.const 0))
  (call $give-strings (i32.const 1) (local.get 0) (local.get 1)))

(func (export "environ_sizes_get") (param i32 i32) (result i32)
  (call $get-environment (i32.const 0))
  (call $give-sizes (i32.const 2) (local.get 0) (local.get 1)))

(func (export "environ_get") (param i32 i32) (result i32)
  (call $get-environment (i32.const 0))
  (call $give-strings (i32.const 2) (local.get 0) (local.get 1)))

;; Clock 0 is the wall's. The monotonic clock also stands in for those of the process and the thread.
(func $now (param $clock i32) (result i64)
  (if (result i64) (local.get $clock)
    (then (call $steady-now))
    (else (call $wall-now (i32.const 0)) (call $nanoseconds (i32.const 0)))))

(func (export "clock_time_get") (param $clock i32) (param i64) (param $out i32) (result i32)
  (if (i32.gt_u (local.get $clock) (i32.const 3)) (then (return (i32.const 28))))
  (call $store64 (local.get $out) (call $now (local.get $clock)))
  (i32.const 0))

(func (export "clock_res_get") (param $clock i32) (param $out i32) (result i32)
  (if (i32.gt_u (local.get $clock) (i32.const 3)) (then (return (i32.const 28))))
  (call $store64 (local.get $out) (if (result i64) (local.get $clock)
    (then (call $steady-resolution))
    (else (call $wall-resolution (i32.const 0)) (call $nanoseconds (i32.const 0)))))
  (i32.const 0))

;; How long until a subscription to a clock is due. Its flag 1 means that it names a moment.
(func $delay (param $subscription i32) (result i64) (local $time i64) (local $now i64)
  (local.set $time (i64.load offset=24 (local.get $subscription)))
  (if (i32.and (i32.load8_u offset=40 (local.get $subscription)) (i32.const 1))
    (then (local.set $now (call $now (i32.load offset=16 (local.get $subscription))))))
  (select (i64.sub (local.get $time) (local.get $now)) (i64.const 0) (i64.gt_u (local.get $time) (local.get $now))))

(func $give-event (param $to i32) (param $subscription i32)
  (memory.fill (i32.const 128) (i32.const 0) (i32.const 32))
  (i64.store (i32.const 128) (i64.load (local.get $subscription)))
  (if (i32.load8_u offset=8 (local.get $subscription)) (then
    (i32.store8 (i32.const 136) (select (i32.const 0) (i32.const 8) (call $kind (i32.load offset=16 (local.get $subscription)))))
    (i32.store8 (i32.const 138) (i32.load8_u offset=8 (local.get $subscription)))
    (i32.store8 (i32.const 144) (i32.const 1))))
  (drop (call $give (local.get $to) (i32.const 128) (i32.const 32))))

;; Reads and writes wait of themselves, so a descriptor is always ready. With only clocks, wait for the first.
(func (export "poll_oneoff") (param $each i32) (param $events i32) (param $left i32) (param $out i32) (result i32)
  (local $ready i32) (local $first i32) (local $wait i64) (local $delay i64) (local $timer i32)
  (if (i32.eqz (local.get $left)) (then (return (i32.const 28))))
  (local.set $each (drop (call $take (local.get $each) (i32.mul (local.get $left) (i32.const 48)))))
  (local.set $wait (i64.const -1))
  (loop $more
    (if (i32.load8_u offset=8 (local.get $each))
      (then
        (call $give-event (i32.add (local.get $events) (i32.shl (local.get $ready) (i32.const 5))) (local.get $each))
        (local.set $ready (i32.add (local.get $ready) (i32.const 1))))
      (else (if (i64.le_u (local.tee $delay (call $delay (local.get $each))) (local.get $wait)) (then
        (local.set $wait (local.get $delay))
        (local.set $first (local.get $each))))))
    (local.set $each (i32.add (local.get $each) (i32.const 48)))
    (br_if $more (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
  (if (i32.eqz (local.get $ready)) (then
    (call $block (local.tee $timer (call $timer (local.get $wait))))
    (call $drop-pollable (local.get $timer))
    (call $give-event (local.get $events) (local.get $first))
    (local.set $ready (i32.const 1))))
  (call $store32 (local.get $out) (local.get $ready))
  (i32.const 0))

(func (export "random_get") (param $to i32) (param $left i32) (result i32) (local $given i32)
  (loop $more (if (local.get $left) (then
    (call $clear-heap)
    (call $random-bytes (i64.extend_i32_u (call $least (local.get $left) (i32.const 0x10000))) (i32.const 0))
    (local.set $given (call $give-list (local.get $to) (i32.const 0) (local.get $left)))
    (local.set $to (i32.add (local.get $to) (local.get $given)))
    (local.set $left (i32.sub (local.get $left) (local.get $given)))
    (br $more))))
  (i32.const 0))
