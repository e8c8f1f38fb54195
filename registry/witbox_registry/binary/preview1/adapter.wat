;; The adapter's imports and helpers. descriptors.wat, paths.wat and process.wat are the rest of this module.
;;
;; A call to WASI 0.2 whose last argument is 0 leaves its result at that address. The errors that the adapter
;; gives of itself are 8 (badf), 28 (inval), 29 (io), 33 (mfile), 37 (nametoolong), 58 (notsup), 64 (pipe)
;; and 70 (spipe).
(import "heap" "memory" (memory 17))
(import "heap" "realloc" (func $realloc (param i32 i32 i32 i32) (result i32)))
(import "heap" "clear" (func $clear-heap))
(import "heap" "keep" (func $keep-heap))
(import "program" "_start" (func $start))
(import "window" "load8" (func $load8 (param i32) (result i32)))
(import "window" "load32" (func $load32 (param i32) (result i32)))
(import "window" "load64" (func $load64 (param i32) (result i64)))
(import "window" "store8" (func $store8 (param i32 i32)))
(import "window" "store32" (func $store32 (param i32 i32)))
(import "window" "store64" (func $store64 (param i32 i64)))

(import "drop" "descriptor" (func $drop-file (param i32)))
(import "drop" "directory-entry-stream" (func $drop-listing (param i32)))
(import "drop" "error" (func $drop-error (param i32)))
(import "drop" "output-stream" (func $drop-output (param i32)))
(import "drop" "pollable" (func $drop-pollable (param i32)))
(import "environment" "get-arguments" (func $get-arguments (param i32)))
(import "environment" "get-environment" (func $get-environment (param i32)))
(import "exit" "exit-with-code" (func $exit (param i32)))
(import "stdin" "get-stdin" (func $get-stdin (result i32)))
(import "stdout" "get-stdout" (func $get-stdout (result i32)))
(import "stderr" "get-stderr" (func $get-stderr (result i32)))
(import "monotonic-clock" "now" (func $steady-now (result i64)))
(import "monotonic-clock" "resolution" (func $steady-resolution (result i64)))
(import "monotonic-clock" "subscribe-duration" (func $timer (param i64) (result i32)))
(import "wall-clock" "now" (func $wall-now (param i32)))
(import "wall-clock" "resolution" (func $wall-resolution (param i32)))
(import "random" "get-random-bytes" (func $random-bytes (param i64 i32)))
(import "poll" "[method]pollable.block" (func $block (param i32)))
(import "streams" "[method]input-stream.blocking-read" (func $stream-read (param i32 i64 i32)))
(import "streams" "[method]output-stream.blocking-write-and-flush" (func $stream-write (param i32 i32 i32 i32)))
(import "preopens" "get-directories" (func $get-directories (param i32)))
(import "files" "[method]descriptor.read" (func $file-read (param i32 i64 i64 i32)))
(import "files" "[method]descriptor.write" (func $file-write (param i32 i32 i32 i64 i32)))
(import "files" "[method]descriptor.append-via-stream" (func $append-stream (param i32 i32)))
(import "files" "[method]descriptor.sync" (func $sync (param i32 i32)))
(import "files" "[method]descriptor.set-size" (func $set-size (param i32 i64 i32)))
(import "files" "[method]descriptor.get-type" (func $get-type (param i32 i32)))
(import "files" "[method]descriptor.stat" (func $stat (param i32 i32)))
(import "files" "[method]descriptor.metadata-hash" (func $hash (param i32 i32)))
(import "files" "[method]descriptor.set-times" (func $set-times (param i32 i32 i64 i32 i32 i64 i32 i32)))
(import "files" "[method]descriptor.read-directory" (func $list (param i32 i32)))
(import "files" "[method]directory-entry-stream.read-directory-entry" (func $next-entry (param i32 i32)))
(import "files" "[method]descriptor.open-at" (func $open-at (param i32 i32 i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.stat-at" (func $stat-at (param i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.metadata-hash-at" (func $hash-at (param i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.set-times-at"
  (func $set-times-at (param i32 i32 i32 i32 i32 i64 i32 i32 i64 i32 i32)))
(import "files" "[method]descriptor.link-at" (func $link-at (param i32 i32 i32 i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.rename-at" (func $rename-at (param i32 i32 i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.symlink-at" (func $symlink-at (param i32 i32 i32 i32 i32 i32)))
(import "files" "[method]descriptor.readlink-at" (func $readlink-at (param i32 i32 i32 i32)))
(import "files" "[method]descriptor.create-directory-at" (func $create-directory-at (param i32 i32 i32 i32)))
(import "files" "[method]descriptor.remove-directory-at" (func $remove-directory-at (param i32 i32 i32 i32)))
(import "files" "[method]descriptor.unlink-file-at" (func $unlink-file-at (param i32 i32 i32 i32)))

;; Preview 1's number for each `error-code`, and for each `descriptor-type`. Then the names "." and "..".
(data (i32.const 192)
  "\02\06\07\08\0a\10\13\14\16\19\1a\1b\1c\1d\1f\20\22\23\25\2b\2c\2e\30\33\36\37\38\3a\3b\3c\3d\3f\40\45\46\4a\4b")
(data (i32.const 232) "\00\01\02\03\00\07\04\06")
(data (i32.const 240) "..")

;; The errno of the file system's last result, whose payload is at this address. It is 0 for a success.
(func $errno (param $payload i32) (result i32)
  (select (i32.load8_u offset=192 (i32.load8_u (local.get $payload))) (i32.const 0) (i32.load8_u (i32.const 0))))

(func $filetype (param $at i32) (result i32) (i32.load8_u offset=232 (i32.load8_u (local.get $at))))

(func $nanoseconds (param $datetime i32) (result i64)
  (i64.add
    (i64.mul (i64.load (local.get $datetime)) (i64.const 1_000_000_000))
    (i64.load32_u offset=8 (local.get $datetime))))

(func $least (param i32 i32) (result i32)
  (select (local.get 0) (local.get 1) (i32.lt_u (local.get 0) (local.get 1))))

;; Copy bytes from the program, and give the copy's address and size.
(func $take (param $from i32) (param $size i32) (result i32 i32) (local $to i32) (local $at i32)
  (local.set $to (call $realloc (i32.const 0) (i32.const 0) (i32.const 1) (local.get $size)))
  (loop $words (if (i32.ge_u (i32.sub (local.get $size) (local.get $at)) (i32.const 8)) (then
    (i64.store (i32.add (local.get $to) (local.get $at)) (call $load64 (i32.add (local.get $from) (local.get $at))))
    (local.set $at (i32.add (local.get $at) (i32.const 8)))
    (br $words))))
  (loop $bytes (if (i32.lt_u (local.get $at) (local.get $size)) (then
    (i32.store8 (i32.add (local.get $to) (local.get $at)) (call $load8 (i32.add (local.get $from) (local.get $at))))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (br $bytes))))
  (local.get $to) (local.get $size))

;; Copy bytes to the program, and give their number.
(func $give (param $to i32) (param $from i32) (param $size i32) (result i32) (local $at i32)
  (loop $words (if (i32.ge_u (i32.sub (local.get $size) (local.get $at)) (i32.const 8)) (then
    (call $store64 (i32.add (local.get $to) (local.get $at)) (i64.load (i32.add (local.get $from) (local.get $at))))
    (local.set $at (i32.add (local.get $at) (i32.const 8)))
    (br $words))))
  (loop $bytes (if (i32.lt_u (local.get $at) (local.get $size)) (then
    (call $store8 (i32.add (local.get $to) (local.get $at)) (i32.load8_u (i32.add (local.get $from) (local.get $at))))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (br $bytes))))
  (local.get $size))

;; The same, for the list or string whose address and size are stored at $list. It gives at most $room bytes.
(func $give-list (param $to i32) (param $list i32) (param $room i32) (result i32)
  (call $give (local.get $to) (i32.load (local.get $list))
    (call $least (i32.load offset=4 (local.get $list)) (local.get $room))))
