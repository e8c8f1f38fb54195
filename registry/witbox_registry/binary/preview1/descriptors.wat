;; The functions on descriptors. The table has 1,023 entries of 1,024 bytes:
;;
;;   0   u8   0 if it is free, 1 for an input stream, 2 for an output stream, and 3 for a file or a folder
;;   1   u8   filetype
;;   2   u16  fdflags, of which only 1 (append) has an effect
;;   4   u32  the handle
;;   8   u64  the position
;;   16  u64  rights
;;   24  u32  the address of a preopened folder's name, and at 28 its size
;;   32  u32  the handle of a listing that is under way
;;   64       the listing's latest dirent, with its name. Past the end, that name is empty

;; A number that is out of range gets the address of bytes that are always zero, as a free entry is.
(func $entry (param $fd i32) (result i32)
  (select
    (i32.shl (i32.add (local.get $fd) (i32.const 1)) (i32.const 10))
    (i32.const 512)
    (i32.lt_u (local.get $fd) (i32.const 1023))))

(func $kind (param $fd i32) (result i32) (i32.load8_u (call $entry (local.get $fd))))
(func $handle (param $fd i32) (result i32) (i32.load offset=4 (call $entry (local.get $fd))))
(func $not-a-file (param $fd i32) (result i32) (i32.ne (call $kind (local.get $fd)) (i32.const 3)))

;; The lowest free number. It is 1023 if there is none.
(func $free-number (result i32) (local $fd i32)
  (loop $search (if (call $kind (local.get $fd)) (then
    (local.set $fd (i32.add (local.get $fd) (i32.const 1)))
    (br $search))))
  (local.get $fd))

;; Fill the lowest free entry, and give its address.
(func $add (param $kind i32) (param $handle i32) (param $rights i64) (result i32) (local $entry i32)
  (local.set $entry (call $entry (call $free-number)))
  (i32.store8 (local.get $entry) (local.get $kind))
  (i32.store offset=4 (local.get $entry) (local.get $handle))
  (i64.store offset=16 (local.get $entry) (local.get $rights))
  (local.get $entry))

(func $open-first-descriptors (local $folder i32) (local $left i32) (local $entry i32)
  (drop (call $add (i32.const 1) (call $get-stdin) (i64.const 2)))
  (drop (call $add (i32.const 2) (call $get-stdout) (i64.const 64)))
  (drop (call $add (i32.const 2) (call $get-stderr) (i64.const 64)))
  (call $get-directories (i32.const 0))
  (call $keep-heap)
  (local.set $folder (i32.load (i32.const 0)))
  (local.set $left (call $least (i32.load (i32.const 4)) (i32.const 1020)))
  (loop $each (if (local.get $left) (then
    (local.set $entry (call $add (i32.const 3) (i32.load (local.get $folder)) (i64.const 0x3fffffff)))
    (i32.store8 offset=1 (local.get $entry) (i32.const 3))
    (i64.store offset=24 (local.get $entry) (i64.load offset=4 (local.get $folder)))
    (local.set $folder (i32.add (local.get $folder) (i32.const 12)))
    (local.set $left (i32.sub (local.get $left) (i32.const 1)))
    (br $each)))))

(func (export "fd_prestat_get") (param $fd i32) (param $out i32) (result i32)
  (if (i32.eqz (i32.load offset=24 (call $entry (local.get $fd)))) (then (return (i32.const 8))))
  (call $store32 (local.get $out) (i32.const 0))
  (call $store32 (i32.add (local.get $out) (i32.const 4)) (i32.load offset=28 (call $entry (local.get $fd))))
  (i32.const 0))

(func (export "fd_prestat_dir_name") (param $fd i32) (param $out i32) (param $room i32) (result i32)
  (local $name i32)
  (local.set $name (i32.add (call $entry (local.get $fd)) (i32.const 24)))
  (if (i32.eqz (i32.load (local.get $name))) (then (return (i32.const 8))))
  (if (i32.gt_u (i32.load offset=4 (local.get $name)) (local.get $room)) (then (return (i32.const 37))))
  (drop (call $give-list (local.get $out) (local.get $name) (local.get $room)))
  (i32.const 0))

(func $close (export "fd_close") (param $fd i32) (result i32)
  (if (i32.eqz (call $kind (local.get $fd))) (then (return (i32.const 8))))
  (call $end-listing (call $entry (local.get $fd)))
  (if (i32.eq (call $kind (local.get $fd)) (i32.const 3)) (then (call $drop-file (call $handle (local.get $fd)))))
  (memory.fill (call $entry (local.get $fd)) (i32.const 0) (i32.const 64))
  (i32.const 0))

(func (export "fd_renumber") (param $from i32) (param $to i32) (result i32)
  (if (i32.eqz (call $kind (local.get $from))) (then (return (i32.const 8))))
  (if (i32.eq (local.get $from) (local.get $to)) (then (return (i32.const 0))))
  (if (call $close (local.get $to)) (then (return (i32.const 8))))
  (memory.copy (call $entry (local.get $to)) (call $entry (local.get $from)) (i32.const 1024))
  (memory.fill (call $entry (local.get $from)) (i32.const 0) (i32.const 64))
  (i32.const 0))

(func (export "fd_fdstat_get") (param $fd i32) (param $out i32) (result i32) (local $entry i32)
  (if (i32.eqz (call $kind (local.get $fd))) (then (return (i32.const 8))))
  (local.set $entry (call $entry (local.get $fd)))
  (i64.store (i32.const 128) (i64.load8_u offset=1 (local.get $entry)))
  (i32.store16 (i32.const 130) (i32.load16_u offset=2 (local.get $entry)))
  (i64.store (i32.const 136) (i64.load offset=16 (local.get $entry)))
  (i64.store (i32.const 144) (i64.const 0x3fffffff))
  (drop (call $give (local.get $out) (i32.const 128) (i32.const 24)))
  (i32.const 0))

(func (export "fd_fdstat_set_flags") (param $fd i32) (param $flags i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (i32.store16 offset=2 (call $entry (local.get $fd)) (local.get $flags))
  (i32.const 0))

(func (export "fd_sync") (export "fd_datasync") (param $fd i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $sync (call $handle (local.get $fd)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "fd_filestat_set_size") (param $fd i32) (param $size i64) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $set-size (call $handle (local.get $fd)) (local.get $size) (i32.const 0))
  (call $errno (i32.const 1)))

(func $seek (export "fd_seek") (param $fd i32) (param $to i64) (param $whence i32) (param $out i32) (result i32)
  (if (call $not-a-file (local.get $fd))
    (then (return (select (i32.const 70) (i32.const 8) (call $kind (local.get $fd))))))
  (if (i32.eq (local.get $whence) (i32.const 1))
    (then (local.set $to (i64.add (local.get $to) (i64.load offset=8 (call $entry (local.get $fd)))))))
  (if (i32.eq (local.get $whence) (i32.const 2)) (then
    (call $stat (call $handle (local.get $fd)) (i32.const 0))
    (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 8)))))
    (local.set $to (i64.add (local.get $to) (i64.load (i32.const 24))))))
  (if (i32.or (i64.lt_s (local.get $to) (i64.const 0)) (i32.gt_u (local.get $whence) (i32.const 2)))
    (then (return (i32.const 28))))
  (i64.store offset=8 (call $entry (local.get $fd)) (local.get $to))
  (call $store64 (local.get $out) (local.get $to))
  (i32.const 0))

(func (export "fd_tell") (param $fd i32) (param $out i32) (result i32)
  (call $seek (local.get $fd) (i64.const 0) (i32.const 1) (local.get $out)))

;; Each of the next four moves one run of bytes, and gives their number or a negated errno.

(func $stream-failure (param $if-closed i32) (result i32)
  (if (i32.load8_u (i32.const 4)) (then (return (local.get $if-closed))))
  (call $drop-error (i32.load (i32.const 8)))
  (i32.const -29))

(func $read-some (param $fd i32) (param $to i32) (param $size i32) (param $position i64) (result i32)
  (if (i32.eq (call $kind (local.get $fd)) (i32.const 1))
    (then
      (call $stream-read (call $handle (local.get $fd)) (i64.extend_i32_u (local.get $size)) (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (call $stream-failure (i32.const 0))))))
    (else
      (if (call $not-a-file (local.get $fd)) (then (return (i32.const -8))))
      (call $file-read
        (call $handle (local.get $fd)) (i64.extend_i32_u (local.get $size)) (local.get $position) (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (i32.sub (i32.const 0) (call $errno (i32.const 4))))))))
  (call $give-list (local.get $to) (i32.const 4) (local.get $size)))

;; WASI takes at most 4,096 bytes in a write that waits.
(func $write-to-stream (param $stream i32) (param $from i32) (param $size i32) (result i32)
  (local.set $size (call $least (local.get $size) (i32.const 4096)))
  (call $stream-write (local.get $stream) (call $take (local.get $from) (local.get $size)) (i32.const 0))
  (if (i32.load8_u (i32.const 0)) (then (return (call $stream-failure (i32.const -64)))))
  (local.get $size))

(func $write-some (param $fd i32) (param $from i32) (param $size i32) (param $position i64) (result i32)
  (local $stream i32)
  (if (i32.eq (call $kind (local.get $fd)) (i32.const 2))
    (then (return (call $write-to-stream (call $handle (local.get $fd)) (local.get $from) (local.get $size)))))
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const -8))))
  (if (call $appends (local.get $fd)) (then
    (call $append-stream (call $handle (local.get $fd)) (i32.const 0))
    (if (i32.load8_u (i32.const 0)) (then (return (i32.sub (i32.const 0) (call $errno (i32.const 4))))))
    (local.set $stream (i32.load (i32.const 4)))
    (local.set $size (call $write-to-stream (local.get $stream) (local.get $from) (local.get $size)))
    (call $drop-output (local.get $stream))
    (return (local.get $size))))
  (call $file-write
    (call $handle (local.get $fd)) (call $take (local.get $from) (local.get $size)) (local.get $position) (i32.const 0))
  (if (i32.load8_u (i32.const 0)) (then (return (i32.sub (i32.const 0) (call $errno (i32.const 8))))))
  (i32.load (i32.const 8)))

(func $appends (param $fd i32) (result i32)
  (i32.and (i32.load8_u offset=2 (call $entry (local.get $fd))) (i32.const 1)))

;; Read or write a list of buffers, 64 KiB at a time. The count is stored at $out, even after a failure.
(func $transfer (param $writes i32) (param $fd i32) (param $buffers i32) (param $count i32) (param $position i64)
  (param $out i32) (result i32)
  (local $at i32) (local $left i32) (local $moved i32) (local $total i32)
  (block $done
    (loop $more
      (if (i32.eqz (local.get $left)) (then
        (br_if $done (i32.eqz (local.get $count)))
        (local.set $at (call $load32 (local.get $buffers)))
        (local.set $left (call $load32 (i32.add (local.get $buffers) (i32.const 4))))
        (local.set $buffers (i32.add (local.get $buffers) (i32.const 8)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $more)))
      (call $clear-heap)
      (local.get $fd) (local.get $at) (call $least (local.get $left) (i32.const 0x10000))
      (i64.add (local.get $position) (i64.extend_i32_u (local.get $total)))
      (local.set $moved (if (param i32 i32 i32 i64) (result i32) (local.get $writes)
        (then (call $write-some))
        (else (call $read-some))))
      (br_if $done (i32.le_s (local.get $moved) (i32.const 0)))
      (local.set $total (i32.add (local.get $total) (local.get $moved)))
      (local.set $at (i32.add (local.get $at) (local.get $moved)))
      (local.set $left (i32.sub (local.get $left) (local.get $moved)))
      ;; Reading a stream again might wait.
      (br_if $more (i32.ne (call $kind (local.get $fd)) (i32.const 1)))))
  (call $store32 (local.get $out) (local.get $total))
  (select (i32.const 0) (i32.sub (i32.const 0) (local.get $moved)) (local.get $total)))

(func $transfer-here (param $writes i32) (param $fd i32) (param $buffers i32) (param $count i32) (param $out i32)
  (result i32) (local $entry i32)
  (if (i32.eqz (call $kind (local.get $fd))) (then (return (i32.const 8))))
  (local.set $entry (call $entry (local.get $fd)))
  (call $transfer (local.get $writes) (local.get $fd) (local.get $buffers) (local.get $count)
    (i64.load offset=8 (local.get $entry)) (local.get $out))
  (i64.store offset=8 (local.get $entry)
    (i64.add (i64.load offset=8 (local.get $entry)) (i64.extend_i32_u (call $load32 (local.get $out)))))
  (if (i32.and (local.get $writes) (call $appends (local.get $fd))) (then
    (call $stat (call $handle (local.get $fd)) (i32.const 0))
    (if (i32.eqz (i32.load8_u (i32.const 0)))
      (then (i64.store offset=8 (local.get $entry) (i64.load (i32.const 24))))))))

(func (export "fd_read") (param i32 i32 i32 i32) (result i32)
  (call $transfer-here (i32.const 0) (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

(func (export "fd_write") (param i32 i32 i32 i32) (result i32)
  (call $transfer-here (i32.const 1) (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

(func (export "fd_pread") (param $fd i32) (param i32 i32 i64 i32) (result i32)
  (if (call $not-a-file (local.get $fd))
    (then (return (select (i32.const 70) (i32.const 8) (call $kind (local.get $fd))))))
  (call $transfer (i32.const 0) (local.get $fd) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))

(func (export "fd_pwrite") (param $fd i32) (param i32 i32 i64 i32) (result i32)
  (if (call $not-a-file (local.get $fd))
    (then (return (select (i32.const 70) (i32.const 8) (call $kind (local.get $fd))))))
  (call $transfer (i32.const 1) (local.get $fd) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))

(func (export "fd_advise") (param $fd i32) (param i64 i64 i32) (result i32)
  (select (i32.const 8) (i32.const 0) (call $not-a-file (local.get $fd))))

;; WASI 0.2 has nothing like these.
(func (export "fd_allocate") (export "fd_fdstat_set_rights") (param i32 i64 i64) (result i32) (i32.const 58))
(func (export "sock_accept") (param i32 i32 i32) (result i32) (i32.const 58))
(func (export "sock_recv") (param i32 i32 i32 i32 i32 i32) (result i32) (i32.const 58))
(func (export "sock_send") (param i32 i32 i32 i32 i32) (result i32) (i32.const 58))
(func (export "sock_shutdown") (param i32 i32) (result i32) (i32.const 58))
