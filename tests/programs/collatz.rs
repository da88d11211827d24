// A hot function with a lopsided branch, reached through a generic iterator and a closure.

#[inline(never)]
fn steps(mut value: u64) -> u64 {
    let mut count = 0;
    while value > 1 {
        if value % 1024 == 1023 {
            count += detour(value);
        }
        value = if value % 2 == 0 { value / 2 } else { value * 3 + 1 };
        count += 1;
    }
    count
}

#[inline(never)]
fn detour(value: u64) -> u64 {
    value % 7
}

fn main() {
    println!("{}", (1..2_000_000).map(|start| steps(start) ^ start).sum::<u64>());
}
