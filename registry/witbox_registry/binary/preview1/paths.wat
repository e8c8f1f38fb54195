;; The functions on paths, on files' details and on folders' listings.

(func (export "path_open") (param $fd i32) (param $lookup i32) (param $path i32) (param $size i32)
  (param $opening i32) (param $rights i64) (param i64) (param $flags i32) (param $out i32) (result i32)
  (local $entry i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (if (i32.eq (call $free-number) (i32.const 1023)) (then (return (i32.const 33))))
  (call $open-at (call $handle (local.get $fd)) (local.get $lookup) (call $take (local.get $path) (local.get $size))
    (local.get $opening)
    ;; The rights to read (2) and to write (64) become the flags 1 and 2.
    (i32.or
      (i64.ne (i64.and (local.get $rights) (i64.const 2)) (i64.const 0))
      (i32.shl (i64.ne (i64.and (local.get $rights) (i64.const 64)) (i64.const 0)) (i32.const 1)))
    (i32.const 0))
  (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 4)))))
  (call $store32 (local.get $out) (call $free-number))
  (local.set $entry (call $add (i32.const 3) (i32.load (i32.const 4)) (local.get $rights)))
  (i32.store16 offset=2 (local.get $entry) (local.get $flags))
  (call $get-type (i32.load offset=4 (local.get $entry)) (i32.const 0))
  (if (i32.eqz (i32.load8_u (i32.const 0)))
    (then (i32.store8 offset=1 (local.get $entry) (call $filetype (i32.const 1)))))
  (i32.const 0))

(func (export "path_create_directory") (param $fd i32) (param $path i32) (param $size i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $create-directory-at
    (call $handle (local.get $fd)) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_remove_directory") (param $fd i32) (param $path i32) (param $size i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $remove-directory-at
    (call $handle (local.get $fd)) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_unlink_file") (param $fd i32) (param $path i32) (param $size i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $unlink-file-at (call $handle (local.get $fd)) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_rename") (param $fd i32) (param $old i32) (param $old-size i32)
  (param $new-fd i32) (param $new i32) (param $new-size i32) (result i32)
  (if (i32.or (call $not-a-file (local.get $fd)) (call $not-a-file (local.get $new-fd))) (then (return (i32.const 8))))
  (call $rename-at (call $handle (local.get $fd)) (call $take (local.get $old) (local.get $old-size))
    (call $handle (local.get $new-fd)) (call $take (local.get $new) (local.get $new-size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_link") (param $fd i32) (param $lookup i32) (param $old i32) (param $old-size i32)
  (param $new-fd i32) (param $new i32) (param $new-size i32) (result i32)
  (if (i32.or (call $not-a-file (local.get $fd)) (call $not-a-file (local.get $new-fd))) (then (return (i32.const 8))))
  (call $link-at (call $handle (local.get $fd)) (local.get $lookup) (call $take (local.get $old) (local.get $old-size))
    (call $handle (local.get $new-fd)) (call $take (local.get $new) (local.get $new-size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_symlink") (param $target i32) (param $target-size i32)
  (param $fd i32) (param $path i32) (param $size i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $symlink-at (call $handle (local.get $fd)) (call $take (local.get $target) (local.get $target-size))
    (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_readlink") (param $fd i32) (param $path i32) (param $size i32)
  (param $buffer i32) (param $room i32) (param $out i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $readlink-at (call $handle (local.get $fd)) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 4)))))
  (call $store32 (local.get $out) (call $give-list (local.get $buffer) (i32.const 4) (local.get $room)))
  (i32.const 0))

;; The last result's metadata hash stands in for an inode's number.
(func $inode (result i64) (select (i64.const 0) (i64.load (i32.const 8)) (i32.load8_u (i32.const 0))))

(func $optional-time (param $at i32) (result i64)
  (select (call $nanoseconds (i32.add (local.get $at) (i32.const 8))) (i64.const 0) (i32.load8_u (local.get $at))))

;; Give the last result, a `descriptor-stat`, as a filestat.
(func $give-filestat (param $inode i64) (param $out i32) (result i32)
  (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 8)))))
  (i64.store (i32.const 128) (i64.const 1))
  (i64.store (i32.const 136) (local.get $inode))
  (i64.store (i32.const 144) (i64.extend_i32_u (call $filetype (i32.const 8))))
  (i64.store (i32.const 152) (i64.load (i32.const 16)))
  (i64.store (i32.const 160) (i64.load (i32.const 24)))
  (i64.store (i32.const 168) (call $optional-time (i32.const 32)))
  (i64.store (i32.const 176) (call $optional-time (i32.const 56)))
  (i64.store (i32.const 184) (call $optional-time (i32.const 80)))
  (drop (call $give (local.get $out) (i32.const 128) (i32.const 64)))
  (i32.const 0))

(func (export "fd_filestat_get") (param $fd i32) (param $out i32) (result i32) (local $inode i64)
  (if (i32.eqz (call $kind (local.get $fd))) (then (return (i32.const 8))))
  (if (call $not-a-file (local.get $fd))
    (then (memory.fill (i32.const 0) (i32.const 0) (i32.const 104)))
    (else
      (call $hash (call $handle (local.get $fd)) (i32.const 0))
      (local.set $inode (call $inode))
      (call $stat (call $handle (local.get $fd)) (i32.const 0))))
  (call $give-filestat (local.get $inode) (local.get $out)))

(func (export "path_filestat_get") (param $fd i32) (param $lookup i32) (param $path i32) (param $size i32)
  (param $out i32) (result i32) (local $inode i64)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $hash-at
    (call $handle (local.get $fd)) (local.get $lookup) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (local.set $inode (call $inode))
  (call $stat-at
    (call $handle (local.get $fd)) (local.get $lookup) (call $take (local.get $path) (local.get $size)) (i32.const 0))
  (call $give-filestat (local.get $inode) (local.get $out)))

;; A `new-timestamp`. The flag 1 means this time, which is case 2, and the flag 2 means now, which is case 1.
(func $timestamp (param $time i64) (param $flags i32) (result i32 i64 i32)
  (select (i32.const 2) (i32.and (i32.shr_u (local.get $flags) (i32.const 1)) (i32.const 1))
    (i32.and (local.get $flags) (i32.const 1)))
  (i64.div_u (local.get $time) (i64.const 1_000_000_000))
  (i32.wrap_i64 (i64.rem_u (local.get $time) (i64.const 1_000_000_000))))

(func (export "fd_filestat_set_times") (param $fd i32) (param $accessed i64) (param $modified i64) (param $flags i32)
  (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $set-times (call $handle (local.get $fd))
    (call $timestamp (local.get $accessed) (local.get $flags))
    (call $timestamp (local.get $modified) (i32.shr_u (local.get $flags) (i32.const 2)))
    (i32.const 0))
  (call $errno (i32.const 1)))

(func (export "path_filestat_set_times") (param $fd i32) (param $lookup i32) (param $path i32) (param $size i32)
  (param $accessed i64) (param $modified i64) (param $flags i32) (result i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (call $set-times-at (call $handle (local.get $fd)) (local.get $lookup) (call $take (local.get $path) (local.get $size))
    (call $timestamp (local.get $accessed) (local.get $flags))
    (call $timestamp (local.get $modified) (i32.shr_u (local.get $flags) (i32.const 2)))
    (i32.const 0))
  (call $errno (i32.const 1)))

(func $end-listing (param $entry i32)
  (if (i32.load offset=32 (local.get $entry)) (then (call $drop-listing (i32.load offset=32 (local.get $entry)))))
  (i32.store offset=32 (local.get $entry) (i32.const 0)))

;; Replace the entry's dirent with the next, and give an errno. WASI 0.2 leaves out "." and "..", which come first.
(func $advance (param $entry i32) (result i32) (local $number i64) (local $name i32) (local $size i32)
  (local.set $number (i64.add (i64.load offset=64 (local.get $entry)) (i64.const 1)))
  (call $clear-heap)
  (if (i64.le_u (local.get $number) (i64.const 2))
    (then
      (local.set $name (i32.const 240))
      (local.set $size (i32.wrap_i64 (local.get $number)))
      (i32.store offset=84 (local.get $entry) (i32.const 3)))
    (else
      (call $next-entry (i32.load offset=32 (local.get $entry)) (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 4)))))
      (if (i32.load8_u (i32.const 4)) (then
        (local.set $name (i32.load (i32.const 12)))
        (local.set $size (i32.load (i32.const 16)))
        (i32.store offset=84 (local.get $entry) (call $filetype (i32.const 8)))))))
  (if (i32.gt_u (local.get $size) (i32.const 936)) (then (return (i32.const 37))))
  (i64.store offset=64 (local.get $entry) (local.get $number))
  (i32.store offset=80 (local.get $entry) (local.get $size))
  (memory.copy (i32.add (local.get $entry) (i32.const 88)) (local.get $name) (local.get $size))
  (call $hash-at (i32.load offset=4 (local.get $entry)) (i32.const 0) (local.get $name) (local.get $size) (i32.const 0))
  (i64.store offset=72 (local.get $entry) (call $inode))
  (i32.const 0))

;; A dirent that doesn't fit is cut short, and the program asks for it again. So the latest one is kept.
(func (export "fd_readdir") (param $fd i32) (param $buffer i32) (param $room i32) (param $cookie i64) (param $out i32)
  (result i32) (local $entry i32) (local $used i32) (local $errno i32)
  (if (call $not-a-file (local.get $fd)) (then (return (i32.const 8))))
  (local.set $entry (call $entry (local.get $fd)))
  (if (i32.or
        (i32.eqz (i32.load offset=32 (local.get $entry)))
        (i64.lt_u (i64.add (local.get $cookie) (i64.const 1)) (i64.load offset=64 (local.get $entry))))
    (then
      (call $end-listing (local.get $entry))
      (call $list (call $handle (local.get $fd)) (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (call $errno (i32.const 4)))))
      (i32.store offset=32 (local.get $entry) (i32.load (i32.const 4)))
      (i64.store offset=64 (local.get $entry) (i64.const 0))
      (drop (call $advance (local.get $entry)))))
  (loop $more (if (i32.load offset=80 (local.get $entry)) (then
    (if (i64.gt_u (i64.load offset=64 (local.get $entry)) (local.get $cookie)) (then
      (local.set $used (i32.add (local.get $used)
        (call $give (i32.add (local.get $buffer) (local.get $used)) (i32.add (local.get $entry) (i32.const 64))
          (call $least
            (i32.add (i32.load offset=80 (local.get $entry)) (i32.const 24))
            (i32.sub (local.get $room) (local.get $used))))))))
    (if (i32.lt_u (local.get $used) (local.get $room))
      (then (br_if $more (i32.eqz (local.tee $errno (call $advance (local.get $entry))))))))))
  (call $store32 (local.get $out) (local.get $used))
  (local.get $errno))
