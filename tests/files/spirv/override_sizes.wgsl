// Overrides size the block and an array, and stay open until flags set them.
// flags: --grid 1 --block 32 --arg ITEMS=3
// expect: race=proved bounds=proved
override WIDTH: u32 = 4;
override ITEMS: u32;
var<workgroup> tile: array<u32, WIDTH * ITEMS>;

@compute @workgroup_size(WIDTH)
fn main(@builtin(local_invocation_index) t: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        tile[t * ITEMS + k] = t;
    }
}
