//! Tables whose columns are sizes of input.

pub fn row(title: &str, cells: impl IntoIterator<Item = String>) {
    let cells: String = cells
        .into_iter()
        .map(|cell| format!("{cell:>14}"))
        .collect();
    println!("{title:<44}{cells}");
}

pub fn heading(title: &str, sizes: [usize; 3]) {
    println!();
    row(title, sizes.map(|size| size.to_string()));
}
