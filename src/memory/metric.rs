//! Which of a memory's metrics a user means by a name such as `val/roc_auc`.

/// The spellings of each metric. One that holds another's word comes before it.
const SPELLINGS: [&[&str]; 6] = [
    &["balanced accuracy", "balanced acc", "bacc"],
    &["average precision", "ap", "pr auc", "auc pr", "aucpr", "auprc"],
    &["f1", "f score", "fscore"],
    &["auc", "auroc"],
    &["log loss", "logloss", "cross entropy"],
    &["accuracy", "acc", "error"],
];

/// The same number for all names of one metric, and `None` for a name that says nothing.
pub(super) fn recognise(name: &str) -> Option<usize> {
    let words = name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), " ");
    let words = format!(" {words} ");
    SPELLINGS.iter().position(|all| all.iter().any(|one| words.contains(&format!(" {one} "))))
}

#[cfg(test)]
mod tests {
    use super::recognise;

    #[test]
    fn names_are_read_by_their_words() {
        let alike = [("val/ROC_AUC", "auc"), ("f1_macro", "f1"), ("PR-AUC", "average_precision")];
        for (given, stored) in alike {
            assert!(recognise(given).is_some() && recognise(given) == recognise(stored), "{given}");
        }
        assert_ne!(recognise("balanced-accuracy"), recognise("accuracy"));
        assert_eq!([recognise("mape"), recognise("loss")], [None, None]);
    }
}
