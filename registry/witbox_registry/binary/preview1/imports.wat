;; The parts of WASI 0.2 that the adapter uses. Each instance is named as the adapter's imports name it.
(import "wasi:io/error@0.2.12" (instance $error (export "error" (type (sub resource)))))
(alias export $error "error" (type $error))
(import "wasi:io/poll@0.2.12" (instance $poll
  (export "pollable" (type $self (sub resource)))
  (export "[method]pollable.block" (func (param "self" (borrow $self))))))
(alias export $poll "pollable" (type $pollable))
(import "wasi:io/streams@0.2.12" (instance $streams
  (export "error" (type $cause (eq $error)))
  (type $cases (variant (case "last-operation-failed" (own $cause)) (case "closed")))
  (export "stream-error" (type $failure (eq $cases)))
  (export "input-stream" (type $in (sub resource)))
  (export "output-stream" (type $out (sub resource)))
  (export "[method]input-stream.blocking-read"
    (func (param "self" (borrow $in)) (param "len" u64) (result (result (list u8) (error $failure)))))
  (export "[method]output-stream.blocking-write-and-flush"
    (func (param "self" (borrow $out)) (param "contents" (list u8)) (result (result (error $failure)))))))
(alias export $streams "input-stream" (type $input-stream))
(alias export $streams "output-stream" (type $output-stream))

(import "wasi:cli/environment@0.2.12" (instance $environment
  (export "get-arguments" (func (result (list string))))
  (export "get-environment" (func (result (list (tuple string string)))))))
(import "wasi:cli/exit@0.2.12" (instance $exit (export "exit-with-code" (func (param "status-code" u8)))))
(import "wasi:cli/stdin@0.2.12" (instance $stdin
  (export "input-stream" (type $stream (eq $input-stream)))
  (export "get-stdin" (func (result (own $stream))))))
(import "wasi:cli/stdout@0.2.12" (instance $stdout
  (export "output-stream" (type $stream (eq $output-stream)))
  (export "get-stdout" (func (result (own $stream))))))
(import "wasi:cli/stderr@0.2.12" (instance $stderr
  (export "output-stream" (type $stream (eq $output-stream)))
  (export "get-stderr" (func (result (own $stream))))))

(import "wasi:clocks/monotonic-clock@0.2.12" (instance $monotonic-clock
  (export "pollable" (type $timer (eq $pollable)))
  (export "now" (func (result u64)))
  (export "resolution" (func (result u64)))
  (export "subscribe-duration" (func (param "when" u64) (result (own $timer))))))
(import "wasi:clocks/wall-clock@0.2.12" (instance $wall-clock
  (type $fields (record (field "seconds" u64) (field "nanoseconds" u32)))
  (export "datetime" (type $time (eq $fields)))
  (export "now" (func (result $time)))
  (export "resolution" (func (result $time)))))
(alias export $wall-clock "datetime" (type $datetime))
(import "wasi:random/random@0.2.12" (instance $random
  (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))

(import "wasi:filesystem/types@0.2.12" (instance $files
  (export "output-stream" (type $stream (eq $output-stream)))
  (export "datetime" (type $time (eq $datetime)))
  (export "descriptor" (type $file (sub resource)))
  (export "directory-entry-stream" (type $listing (sub resource)))
  (type $codes (enum
    "access" "would-block" "already" "bad-descriptor" "busy" "deadlock" "quota" "exist" "file-too-large"
    "illegal-byte-sequence" "in-progress" "interrupted" "invalid" "io" "is-directory" "loop" "too-many-links"
    "message-size" "name-too-long" "no-device" "no-entry" "no-lock" "insufficient-memory" "insufficient-space"
    "not-directory" "not-empty" "not-recoverable" "unsupported" "no-tty" "no-such-device" "overflow"
    "not-permitted" "pipe" "read-only" "invalid-seek" "text-file-busy" "cross-device"))
  (export "error-code" (type $code (eq $codes)))
  (type $kinds (enum
    "unknown" "block-device" "character-device" "directory" "fifo" "symbolic-link" "regular-file" "socket"))
  (export "descriptor-type" (type $kind (eq $kinds)))
  (type $access-flags (flags
    "read" "write" "file-integrity-sync" "data-integrity-sync" "requested-write-sync" "mutate-directory"))
  (export "descriptor-flags" (type $access (eq $access-flags)))
  (type $path-flags (flags "symlink-follow"))
  (export "path-flags" (type $lookup (eq $path-flags)))
  (type $open-flags (flags "create" "directory" "exclusive" "truncate"))
  (export "open-flags" (type $opening (eq $open-flags)))
  (type $stat-fields (record
    (field "type" $kind) (field "link-count" u64) (field "size" u64)
    (field "data-access-timestamp" (option $time))
    (field "data-modification-timestamp" (option $time))
    (field "status-change-timestamp" (option $time))))
  (export "descriptor-stat" (type $stat (eq $stat-fields)))
  (type $hash-fields (record (field "lower" u64) (field "upper" u64)))
  (export "metadata-hash-value" (type $hash (eq $hash-fields)))
  (type $entry-fields (record (field "type" $kind) (field "name" string)))
  (export "directory-entry" (type $entry (eq $entry-fields)))
  (type $stamp-cases (variant (case "no-change") (case "now") (case "timestamp" $time)))
  (export "new-timestamp" (type $stamp (eq $stamp-cases)))
  (type $self (borrow $file))
  (type $done (result (error $code)))

  (export "[method]descriptor.read" (func (param "self" $self) (param "length" u64) (param "offset" u64)
    (result (result (tuple (list u8) bool) (error $code)))))
  (export "[method]descriptor.write" (func (param "self" $self) (param "buffer" (list u8)) (param "offset" u64)
    (result (result u64 (error $code)))))
  (export "[method]descriptor.append-via-stream"
    (func (param "self" $self) (result (result (own $stream) (error $code)))))
  (export "[method]descriptor.sync" (func (param "self" $self) (result $done)))
  (export "[method]descriptor.set-size" (func (param "self" $self) (param "size" u64) (result $done)))
  (export "[method]descriptor.get-type" (func (param "self" $self) (result (result $kind (error $code)))))
  (export "[method]descriptor.stat" (func (param "self" $self) (result (result $stat (error $code)))))
  (export "[method]descriptor.metadata-hash" (func (param "self" $self) (result (result $hash (error $code)))))
  (export "[method]descriptor.set-times" (func (param "self" $self)
    (param "data-access-timestamp" $stamp) (param "data-modification-timestamp" $stamp) (result $done)))
  (export "[method]descriptor.read-directory"
    (func (param "self" $self) (result (result (own $listing) (error $code)))))
  (export "[method]directory-entry-stream.read-directory-entry"
    (func (param "self" (borrow $listing)) (result (result (option $entry) (error $code)))))

  (export "[method]descriptor.open-at" (func (param "self" $self) (param "path-flags" $lookup)
    (param "path" string) (param "open-flags" $opening) (param "flags" $access)
    (result (result (own $file) (error $code)))))
  (export "[method]descriptor.stat-at" (func (param "self" $self) (param "path-flags" $lookup)
    (param "path" string) (result (result $stat (error $code)))))
  (export "[method]descriptor.metadata-hash-at" (func (param "self" $self) (param "path-flags" $lookup)
    (param "path" string) (result (result $hash (error $code)))))
  (export "[method]descriptor.set-times-at" (func (param "self" $self) (param "path-flags" $lookup)
    (param "path" string) (param "data-access-timestamp" $stamp) (param "data-modification-timestamp" $stamp)
    (result $done)))
  (export "[method]descriptor.link-at" (func (param "self" $self) (param "old-path-flags" $lookup)
    (param "old-path" string) (param "new-descriptor" $self) (param "new-path" string) (result $done)))
  (export "[method]descriptor.rename-at" (func (param "self" $self)
    (param "old-path" string) (param "new-descriptor" $self) (param "new-path" string) (result $done)))
  (export "[method]descriptor.symlink-at"
    (func (param "self" $self) (param "old-path" string) (param "new-path" string) (result $done)))
  (export "[method]descriptor.readlink-at"
    (func (param "self" $self) (param "path" string) (result (result string (error $code)))))
  (type $on-path (func (param "self" $self) (param "path" string) (result $done)))
  (export "[method]descriptor.create-directory-at" (func (type $on-path)))
  (export "[method]descriptor.remove-directory-at" (func (type $on-path)))
  (export "[method]descriptor.unlink-file-at" (func (type $on-path)))))
(alias export $files "descriptor" (type $descriptor))
(alias export $files "directory-entry-stream" (type $directory-entry-stream))
(import "wasi:filesystem/preopens@0.2.12" (instance $preopens
  (export "descriptor" (type $folder (eq $descriptor)))
  (export "get-directories" (func (result (list (tuple (own $folder) string)))))))
