//! The pages as a real browser lays them out.

use std::fs;
use std::process::Command;

use scot::report::Report;
use serde_json::{Value as Json, json};

use crate::studies::{HOSTILE, hostile};

/// Loads both pages narrow and wide, and writes down what the browser made of each.
const INSPECTOR: &str = r#"<!DOCTYPE html>
<iframe src="task.html" width="375"></iframe><iframe src="task.html" width="1200"></iframe>
<iframe src="study.html" width="375"></iframe><iframe src="study.html" width="1200"></iframe>
<script>
onload = () => {
  const facts = [...document.querySelectorAll("iframe")].map(({ contentDocument: page }) => {
    const all = (selector) => [...page.querySelectorAll(selector)];
    const width = page.documentElement.clientWidth;
    const boxes = all("svg").map((plot) => plot.getBoundingClientRect());
    return {
      heading: page.querySelector("h1").textContent,
      active: all("script, link, img, [src], [href]").length,
      scrollsSideways: page.documentElement.scrollWidth > width,
      plots: boxes.length,
      plotsFit: boxes.every((box) => box.width > 250 && box.height > 90 && box.right <= width),
    };
  });
  document.body.textContent = "FACTS" + JSON.stringify(facts) + "FACTS";
};
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn pages_fit_narrow_and_wide_screens_and_markup_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let overview = Report::new(&hostile(), HOSTILE);
    fs::write(path("study.html"), overview.html().unwrap()).unwrap();
    fs::write(path("task.html"), overview.task(HOSTILE).html().unwrap()).unwrap();
    fs::write(path("inspector.html"), INSPECTOR).unwrap();

    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", path("profile").display()));
    browser.args(["--allow-file-access-from-files", "--dump-dom"]).arg(path("inspector.html"));
    let output = browser.output().expect("chromium on the PATH, or its path in CHROMIUM");

    let dom = String::from_utf8(output.stdout).unwrap();
    let facts = dom.split("FACTS").nth(1).expect("the inspector's findings");
    let facts: Json =
        serde_json::from_str(&facts.replace("&lt;", "<").replace("&gt;", ">")).unwrap();
    // What is active is the page's own script, and its table's data.
    let expected = [5, 5, 2, 2].map(|plots| {
        json!({
            "heading": HOSTILE, "active": 2, "scrollsSideways": false,
            "plots": plots, "plotsFit": true,
        })
    });
    assert_eq!(facts, json!(expected));
}
