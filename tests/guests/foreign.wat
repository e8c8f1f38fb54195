;; A component for another runtime. `copy` puts the setting `name` in a bucket, and gives what it reads back.
(component
  (import "wasi:config/runtime@0.2.0-draft" (instance $config
    (type $cases (variant (case "upstream" string) (case "io" string)))
    (export "config-error" (type $error (eq $cases)))
    (export "get" (func (param "key" string) (result (result (option string) (error $error)))))))
  (import "wasi:keyvalue/store@0.2.0-draft" (instance $store
    (export "bucket" (type $bucket (sub resource)))
    (type $cases (variant (case "no-such-store") (case "access-denied") (case "other" string)))
    (export "error" (type $error (eq $cases)))
    (export "open" (func (param "identifier" string) (result (result (own $bucket) (error $error)))))
    (export "[method]bucket.set" (func (param "self" (borrow $bucket)) (param "key" string)
      (param "value" (list u8)) (result (result (error $error)))))
    (export "[method]bucket.get" (func (param "self" (borrow $bucket)) (param "key" string)
      (result (result (option (list u8)) (error $error)))))))

  (core module $heap
    (memory (export "memory") 1)
    (data (i32.const 64) "name")
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 128)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (core func $setting (canon lower (func $config "get") (memory $memory) (realloc $realloc)))
  (core func $open (canon lower (func $store "open") (memory $memory) (realloc $realloc)))
  (core func $set (canon lower (func $store "[method]bucket.set") (memory $memory) (realloc $realloc)))
  (core func $get (canon lower (func $store "[method]bucket.get") (memory $memory) (realloc $realloc)))

  (core module $main
    (import "heap" "memory" (memory 1))
    (import "host" "setting" (func $setting (param i32 i32 i32)))
    (import "host" "open" (func $open (param i32 i32 i32)))
    (import "host" "set" (func $set (param i32 i32 i32 i32 i32 i32)))
    (import "host" "get" (func $get (param i32 i32 i32 i32)))
    ;; The setting's result is at 0, with its text at 8. The bucket is at 20, and the value read is at 40.
    (func (export "copy") (result i32)
      (call $setting (i32.const 64) (i32.const 4) (i32.const 0))
      (call $open (i32.const 0) (i32.const 0) (i32.const 16))
      (call $set (i32.load (i32.const 20)) (i32.const 64) (i32.const 4)
        (i32.load (i32.const 8)) (i32.load (i32.const 12)) (i32.const 32))
      (call $get (i32.load (i32.const 20)) (i32.const 64) (i32.const 4) (i32.const 32))
      (i32.const 40)))
  (core instance $main (instantiate $main
    (with "heap" (instance $heap))
    (with "host" (instance (export "setting" (func $setting)) (export "open" (func $open))
      (export "set" (func $set)) (export "get" (func $get))))))
  (func (export "copy") (result string) (canon lift (core func $main "copy") (memory $memory))))
