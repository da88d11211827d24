# For the tests of instrumentation profiles, overlap and supplement. Load it after helpers.

random_profile() {
    python3 "$PROGRAMS/random-profile.py" "$@"
}

# ingested [FILE...]: the records of profiles, as `records` prints them.
ingested() {
    ingest "$@" | records
}

# train OUTPUT COMMAND...: runs an instrumented program, and merges its raw profile.
train() {
    LLVM_PROFILE_FILE=$1.raw "${@:2}" >/dev/null
    "$PROFDATA" merge --keep-vtable-symbols "$1.raw" -o "$1"
}

# value_profiles: prints a path P, where P.1 and P.2 are real profiles with every kind of value.
value_profiles() {
    fixture value-sites make_value_profiles
}

make_value_profiles() {
    "$CLANGXX" -O2 -fprofile-generate -mllvm -enable-vtable-value-profiling -Wl,--build-id \
        "$PROGRAMS/value-sites.cc" -o "$1"
    train "$1.1" "$1" 105
    train "$1.2" "$1" 1000
}

# image_profiles: the same, for runs of the image workload. It has unique names like the sampled
# build, or llvm-profdata would match none of its static functions.
image_profiles() {
    fixture image.instrumented make_image_profiles
}

make_image_profiles() {
    CC=$CLANG "$TESTS/workloads/build" image "$1" -O1 -fprofile-generate \
        -funique-internal-linkage-names
    train "$1.1" "$1" 1
    train "$1.2" "$1" 2
}

# as_peer_text PROFILE...: what llvm-profdata makes of them.
as_peer_text() {
    "$PROFDATA" merge --text --keep-vtable-symbols "$@"
}

# stream_file NAME RECORD...: writes records that are typed with spaces.
stream_file() {
    printf '%s\n' "${@:2}" | tabs >"$1"
}
