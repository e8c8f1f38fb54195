;; A command that has std:sh run a script, with the command's own arguments, variables and descriptors.
;; The build fills in the values in braces.
(component
  (import "witbox:process/types@0.1.0" (instance $types
    (type $cases (enum
      "eacces" "eagain" "ebadf" "ebusy" "echild" "edquot" "eexist" "efbig" "einval" "eio" "eisdir" "eloop"
      "emfile" "emlink" "enametoolong" "enoent" "enomem" "enospc" "enotdir" "enotempty" "enotsup" "eperm"
      "epipe" "erofs" "espipe" "esrch" "exdev"))
    (export "errno" (type (eq $cases)))))
  (alias export $types "errno" (type $errno))
  (import "witbox:process/streams@0.1.0" (instance $streams
    (export "errno" (type $failure (eq $errno)))
    (export "write" (func (param "fd" u32) (param "data" string) (result (result (error $failure)))))))
  (import "witbox:process/commands@0.1.0" (instance $commands
    (export "errno" (type $failure (eq $errno)))
    (type $fields
      (record (field "arguments" (list string)) (field "environment" (list string)) (field "directory" string)))
    (export "invocation" (type $invocation (eq $fields)))
    (export "current" (func (result (tuple u32 $invocation))))
    (export "run" (func (param "command" (option string)) (param "start" $invocation)
      (param "descriptors" (list (tuple u32 u32))) (result (result u8 (error $failure)))))))
  (import "wasi:cli/exit@0.2.12" (instance $exit (export "exit-with-code" (func (param "status-code" u8)))))

  ;; Results go at 0, and messages at 32. At 256 are 64 pairs of descriptors. At 1024 is the list of the
  ;; shell's own arguments, and then their text. The pages that are added hold what `realloc` gives out.
  (core module $heap
    (memory (export "memory") {pages})
    (global $next (mut i32) (i32.const {end}))
    (data (i32.const 32) "std:sh")
    (data (i32.const 64) "This command is a script, and the sandbox has no std:sh to run it.\n")
    (data (i32.const 160) "This command is a script, and std:sh could not be started.\n")
    (data (i32.const 1024) "{words}")
    (func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32) (local $lacking i32)
      (global.get $next)
      (global.set $next (i32.and (i32.add (i32.add (global.get $next) (local.get $size)) (i32.const 3)) (i32.const -4)))
      (local.set $lacking (i32.sub (i32.shr_u (global.get $next) (i32.const 16)) (memory.size)))
      (if (i32.ge_s (local.get $lacking) (i32.const 0))
        (then (drop (memory.grow (i32.add (local.get $lacking) (i32.const 1))))))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))

  (core func $current (canon lower (func $commands "current") (memory $memory) (realloc $realloc)))
  (core func $run (canon lower (func $commands "run") (memory $memory)))
  (core func $write (canon lower (func $streams "write") (memory $memory)))
  (core func $exit (canon lower (func $exit "exit-with-code")))

  (core module $main
    (import "heap" "memory" (memory 1))
    (import "heap" "realloc" (func $realloc (param i32 i32 i32 i32) (result i32)))
    (import "host" "current" (func $current (param i32)))
    (import "host" "run" (func $run (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
    (import "host" "write" (func $write (param i32 i32 i32 i32)))
    (import "host" "exit" (func $exit (param i32)))

    (func (export "run") (result i32) (local $fd i32) (local $list i32) (local $ours i32) (local $given i32)
      (loop $each
        (i32.store offset=256 (i32.shl (local.get $fd) (i32.const 3)) (local.get $fd))
        (i32.store offset=260 (i32.shl (local.get $fd) (i32.const 3)) (local.get $fd))
        (br_if $each (i32.lt_u (local.tee $fd (i32.add (local.get $fd) (i32.const 1))) (i32.const 64))))

      (call $current (i32.const 0))
      (local.set $ours (i32.shl (i32.const {count}) (i32.const 3)))
      (local.set $given (i32.shl (i32.load (i32.const 8)) (i32.const 3)))
      (local.set $list
        (call $realloc (i32.const 0) (i32.const 0) (i32.const 4) (i32.add (local.get $ours) (local.get $given))))
      (memory.copy (local.get $list) (i32.const 1024) (local.get $ours))
      (memory.copy (i32.add (local.get $list) (local.get $ours)) (i32.load (i32.const 4)) (local.get $given))

      (call $run (i32.const 1) (i32.const 32) (i32.const 6)
        (local.get $list) (i32.add (i32.const {count}) (i32.load (i32.const 8)))
        (i32.load (i32.const 12)) (i32.load (i32.const 16))
        (i32.load (i32.const 20)) (i32.load (i32.const 24))
        (i32.const 256) (i32.const 64) (i32.const 0))
      (if (i32.eqz (i32.load8_u (i32.const 0))) (then (call $exit (i32.load8_u (i32.const 1)))))
      (if (i32.eq (i32.load8_u (i32.const 1)) (i32.const 15 (; enoent ;)))
        (then (call $write (i32.const 2) (i32.const 64) (i32.const 67) (i32.const 0)))
        (else (call $write (i32.const 2) (i32.const 160) (i32.const 59) (i32.const 0))))
      (call $exit (i32.const 126))
      (unreachable)))
  (core instance $main (instantiate $main
    (with "heap" (instance $heap))
    (with "host" (instance
      (export "current" (func $current)) (export "run" (func $run))
      (export "write" (func $write)) (export "exit" (func $exit))))))

  (func $start (result (result)) (canon lift (core func $main "run")))
  (instance $command (export "run" (func $start)))
  (export "wasi:cli/run@0.2.12" (instance $command)))
