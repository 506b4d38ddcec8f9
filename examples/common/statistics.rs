//! Summaries of one score per data set.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn standard_error(values: &[f64]) -> f64 {
    let (mean, count) = (mean(values), values.len() as f64);
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt()
}

/// The mean lead over a rival with its standard error, and the wins, ties and losses.
pub fn against(scores: &[f64], rival: &[f64]) -> [String; 2] {
    /// Stored scores are rounded to this.
    const TIE: f64 = 1e-5;
    let leads: Vec<f64> = scores.iter().zip(rival).map(|(own, other)| own - other).collect();
    let [wins, losses] =
        [1.0, -1.0].map(|sign| leads.iter().filter(|&lead| sign * lead > TIE).count());
    [
        format!("{:+.4} ± {:.4}", mean(&leads), standard_error(&leads)),
        format!("{wins}/{}/{losses}", leads.len() - wins - losses),
    ]
}
