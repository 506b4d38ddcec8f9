//! The graph that joins each row to its nearest 15% by Gower's distance, less the edges between
//! classes (Garcia, de Carvalho and Lorena, 2015). As in ECoL, `clsCoef` and `hubs` are 1 less the
//! measures that they are named for, so that higher is harder.

use super::neighbours::distances;
use super::sample::Sample;
use super::{Measures, mean, named};
use crate::model::Matrix;
use crate::model::ranks::ascending;

const NEAREST_SHARE: f64 = 0.15;
const POWER_STEPS: usize = 200;

pub(super) fn measure(sample: &Sample) -> Measures {
    let (rows, graph) = (sample.rows() as f64, graph(sample));
    let edges = graph.iter().map(Vec::len).sum::<usize>() as f64 / 2.0;
    let reaches: Vec<(usize, usize)> = (0..graph.len()).map(|from| reach(&graph, from)).collect();
    let (pairs, length) = reaches
        .iter()
        .fold((0.0, 0.0), |sums, own| (sums.0 + (own.0 - 1) as f64, sums.1 + own.1 as f64));
    named([
        ("edges", edges),
        ("degree", 2.0 * edges / rows),
        ("density", 2.0 * edges / (rows * (rows - 1.0))),
        ("maxComp", reaches.iter().map(|own| own.0 as f64).fold(f64::NAN, f64::max)),
        // A row that cannot be reached counts as far away as there are rows.
        (
            "closeness",
            mean(
                reaches
                    .iter()
                    .map(|&(size, length)| (length as f64 + (rows - size as f64) * rows).recip()),
            ),
        ),
        // Each shortest path passes through one row fewer than it has edges.
        ("betweenness", (length - pairs) / (2.0 * rows)),
        ("clsCoef", 1.0 - transitivity(sample, &graph)),
        ("hubs", 1.0 - mean(hub_scores(&graph))),
        ("avgPath", length / pairs),
    ])
}

/// Each row's neighbours.
fn graph(sample: &Sample) -> Vec<Vec<usize>> {
    let nearest = (NEAREST_SHARE * sample.rows() as f64) as usize;
    let mut graph = vec![Vec::new(); sample.rows()];
    for (row, gaps) in distances(sample, f64::abs).column_iter().enumerate() {
        for other in ascending(gaps.as_slice())
            .into_iter()
            .take(nearest)
            .filter(|&other| sample.label(other) == sample.label(row))
        {
            graph[row].push(other);
            graph[other].push(row);
        }
    }
    for neighbours in &mut graph {
        neighbours.sort_unstable();
        neighbours.dedup();
    }
    graph
}

/// The size of a row's component, and the sum of its shortest paths there.
fn reach(graph: &[Vec<usize>], from: usize) -> (usize, usize) {
    let (mut steps, mut found, mut next) = (vec![usize::MAX; graph.len()], vec![from], 0);
    steps[from] = 0;
    while let Some(&row) = found.get(next) {
        for &other in &graph[row] {
            if steps[other] == usize::MAX {
                steps[other] = steps[row] + 1;
                found.push(other);
            }
        }
        next += 1;
    }
    (found.len(), found.iter().map(|&row| steps[row]).sum())
}

/// The share of paths of two edges that a third closes.
fn transitivity(sample: &Sample, graph: &[Vec<usize>]) -> f64 {
    let closed = sample.members.iter().map(|rows| {
        let joined = Matrix::from_fn(rows.len(), rows.len(), |a, b| {
            f64::from(graph[rows[a]].binary_search(&rows[b]).is_ok())
        });
        (&joined * &joined).dot(&joined)
    });
    closed.sum::<f64>()
        / graph.iter().map(|own| (own.len() * own.len().saturating_sub(1)) as f64).sum::<f64>()
}

/// The leading eigenvector of the adjacency matrix, with 1 as its largest entry.
fn hub_scores(graph: &[Vec<usize>]) -> Vec<f64> {
    let mut scores = vec![1.0; graph.len()];
    for _ in 0..POWER_STEPS {
        let next: Vec<f64> = graph
            .iter()
            .zip(&scores)
            .map(|(own, score)| score + own.iter().map(|&row| scores[row]).sum::<f64>())
            .collect();
        let largest = next.iter().copied().fold(0.0, f64::max);
        scores = next
            .into_iter()
            .map(|score| Some(score / largest).filter(|score| *score > 1e-100).unwrap_or(0.0))
            .collect();
    }
    scores
}
