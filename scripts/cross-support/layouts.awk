# Turns the record layouts that clang prints into assertions on the Rust structs. A mismatch is an error of array
# length, whose message gives both numbers.

function expect(rust, bytes) { printf "const _: [(); %d] = [(); %s];\n", bytes, rust }

BEGIN { print "use {lissom::ffi::*, std::mem::offset_of};" }

/^ +0 \| struct / { name = $4 ~ /^ls_/ ? $4 : "" }

# The fields of a nested struct are indented further.
name && /^ +[0-9]+ \|   [^ ]/ { expect("offset_of!(" name ", r#" $NF ")", $1) }

name && /\[sizeof=/ {
    split($0, numbers, /[^0-9]+/)
    expect("size_of::<" name ">()", numbers[2])
    expect("align_of::<" name ">()", numbers[3])
    ++structs
}

END { exit structs == 0 }
