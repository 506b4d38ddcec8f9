//! Matrix products in tiles that stay in the SIMD registers.
//!
//! The models multiply thousands of small matrices, for which nalgebra's set-up costs more than the
//! product. Here the left factor is cut into blocks of rows, and the right one into panels.

use pulp::{Arch, Simd, WithSimd};

use super::Matrix;

/// The rows of a panel, and so the columns of a tile.
pub(super) const PANEL: usize = 4;

/// One column of a block: two vectors, so that a tile has eight sums under way.
pub(super) type Column<S> = [<S as Simd>::f64s; 2];
pub(super) type Tile<S> = [Column<S>; PANEL];

/// The rows of a block.
pub(super) const fn height<S: Simd>() -> usize {
    2 * S::F64_LANES
}

#[inline(always)]
pub(super) fn zeros<S: Simd>(simd: S, columns: usize) -> Vec<Column<S>> {
    vec![[simd.splat_f64s(0.0); 2]; columns]
}

#[inline(always)]
pub(super) fn numbers<S: Simd>(column: &Column<S>) -> &[f64] {
    pulp::bytemuck::cast_slice(column)
}

/// Copies the block that starts at `row`, as far as both have columns. Rows past the end are 0.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, matrix: &Matrix, row: usize, block: &mut [Column<S>]) {
    for (column, source) in block.iter_mut().zip(matrix.as_slice().chunks_exact(matrix.nrows())) {
        *column = match S::as_simd_f64s(&source[row..]) {
            ([first, second, ..], _) => [*first, *second],
            ([first], part) => [*first, simd.partial_load_f64s(part)],
            (_, part) => [simd.partial_load_f64s(part), simd.splat_f64s(0.0)],
        };
    }
}

/// The way back.
#[inline(always)]
pub(super) fn store<S: Simd>(simd: S, block: &[Column<S>], matrix: &mut Matrix, row: usize) {
    let rows = matrix.nrows();
    for (column, target) in block.iter().zip(matrix.as_mut_slice().chunks_exact_mut(rows)) {
        match S::as_mut_simd_f64s(&mut target[row..]) {
            ([first, second, ..], _) => [*first, *second] = *column,
            ([first], part) => {
                *first = column[0];
                simd.partial_store_f64s(part, column[1]);
            }
            (_, part) => simd.partial_store_f64s(part, column[0]),
        }
    }
}

/// `tile` + `block`·`panel`ᵀ.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(
    simd: S,
    mut tile: Tile<S>,
    block: &[Column<S>],
    panel: &[[f64; PANEL]],
) -> Tile<S> {
    for (column, factors) in block.iter().zip(panel) {
        for (sums, factor) in tile.iter_mut().zip(factors) {
            *sums = add_multiple(simd, *sums, *column, *factor);
        }
    }
    tile
}

#[inline(always)]
pub(super) fn add_multiple<S: Simd>(simd: S, sums: Column<S>, of: Column<S>, by: f64) -> Column<S> {
    let by = simd.splat_f64s(by);
    [simd.mul_add_e_f64s(of[0], by, sums[0]), simd.mul_add_e_f64s(of[1], by, sums[1])]
}

/// Adds `left`·`right`ᵀ to `sum`.
pub(crate) fn add_product(sum: &mut Matrix, left: &Matrix, right: &Matrix) {
    debug_assert_eq!((sum.shape(), left.ncols()), ((left.nrows(), right.nrows()), right.ncols()));
    if !left.is_empty() && !right.is_empty() {
        Arch::new().dispatch(Product { sum, left, right, is_lower: false });
    }
}

/// Adds `rows`·`rows`ᵀ to the lower triangle of `sum`, and leaves the rest of it meaningless.
pub(super) fn add_gram(sum: &mut Matrix, rows: &Matrix) {
    if !rows.is_empty() {
        Arch::new().dispatch(Product { sum, left: rows, right: rows, is_lower: true });
    }
}

/// `left`·`right`ᵀ.
pub(crate) fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let mut sum = Matrix::zeros(left.nrows(), right.nrows());
    add_product(&mut sum, left, right);
    sum
}

struct Product<'a> {
    sum: &'a mut Matrix,
    left: &'a Matrix,
    right: &'a Matrix,
    is_lower: bool,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { sum, left, right, is_lower } = self;
        let (count, depth) = (right.nrows().div_ceil(PANEL), right.ncols());
        let mut panels = vec![[0.0; PANEL]; count * depth];
        for (inner, column) in right.as_slice().chunks_exact(right.nrows()).enumerate() {
            let (whole, part) = column.as_chunks::<PANEL>();
            for (index, factors) in whole.iter().enumerate() {
                panels[index * depth + inner] = *factors;
            }
            for (factor, own) in panels[(count - 1) * depth + inner].iter_mut().zip(part) {
                *factor = *own;
            }
        }
        let (mut block, mut sums) = (zeros(simd, depth), zeros(simd, count * PANEL));
        for row in (0..left.nrows()).step_by(height::<S>()) {
            load(simd, left, row, &mut block);
            let wanted =
                if is_lower { (row + height::<S>()).div_ceil(PANEL).min(count) } else { count };
            let sums = &mut sums[..wanted * PANEL];
            load(simd, sum, row, sums);
            for (tile, panel) in sums.as_chunks_mut().0.iter_mut().zip(panels.chunks_exact(depth)) {
                *tile = accumulate(simd, *tile, &block, panel);
            }
            store(simd, sums, sum, row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn agrees_with_nalgebra_for_every_remainder() {
        for (rows, columns) in (0..35).flat_map(|rows| (0..10).map(move |columns| (rows, columns)))
        {
            let depth = (rows + columns) % 7;
            let (left, right) = (random_matrix(rows, depth, 1), random_matrix(columns, depth, 2));
            let start = random_matrix(rows, columns, 3);
            let (expected, mut sum) = (&start + &left * right.transpose(), start.clone());
            add_product(&mut sum, &left, &right);
            assert!((&sum - &expected).amax() < 1e-13, "{rows} × {columns}");
            let mut gram = Matrix::zeros(rows, rows);
            add_gram(&mut gram, &left);
            assert!((gram - &left * left.transpose()).lower_triangle().amax() < 1e-13);
            if rows * columns * depth > 0 {
                sum.copy_from(&start);
                Product { sum: &mut sum, left: &left, right: &right, is_lower: false }
                    .with_simd(pulp::Scalar);
                assert!((sum - expected).amax() < 1e-13, "{rows} × {columns}, without SIMD");
            }
        }
    }
}
