// A name that is never declared.
// expect: error=missing_name
@compute @workgroup_size(8)
fn main() {
    let x = missing_name;
}
