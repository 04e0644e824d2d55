//! Edits change what they should, and nothing else.

use serde_json::{Value as Json, json};
use workbench_office::{Kind, Output, Result};

use crate::files::{altered, assert_has, from_markdown, parts, text, workbook};

fn edit(bytes: &[u8], edits: Json) -> Result<Output> {
    workbench_office::edit("file", bytes, edits.as_array().unwrap())
}

fn sales() -> Vec<u8> {
    let rows = json!([
        ["Item", "Qty", "Sum"],
        ["Pen", 2, {"formula": "=B2*10"}],
        ["Ink", 3, {"formula": "=B3*10"}],
        ["Total", null, {"formula": "=SUM(C2:C3)"}],
    ]);
    workbook(json!([
        {"name": "Sales", "rows": rows, "charts": [{"categories": "A2:A3", "values": ["C2:C3"]}]},
        {"name": "Tax", "rows": [[{"formula": "=Sales!C4/10"}, {"formula": "=Sales!B3"}]]},
        {"name": "Other", "rows": [[1, {"formula": "=A1+1"}]]},
    ]))
}

fn changed_parts(before: &[u8], after: &[u8]) -> Vec<String> {
    let before = parts(before);
    parts(after)
        .into_iter()
        .filter(|(name, content)| before.get(name) != Some(content))
        .map(|it| it.0)
        .collect()
}

#[test]
fn a_change_reaches_its_dependents_and_no_other_part() {
    let output = edit(&sales(), json!([{"cell": "Sales!B2", "value": 7}])).unwrap();
    assert_has(&text(&output.bytes), &["| 4 | Total | | 100 |", "| 1 | 10 | 3 |"]);
    assert_eq!(
        changed_parts(&sales(), &output.bytes),
        ["xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"]
    );
}

#[test]
fn a_row_above_the_total_joins_the_sum_and_the_chart() {
    let output =
        edit(&sales(), json!([{"sheet": "Sales", "insert_at": 4, "rows": [["Pad", 5]]}])).unwrap();
    assert_has(
        &text(&output.bytes),
        &["| 4 | Pad | 5 | 50 |", "| 5 | Total | | 100 |", "A1: =Sales!C5/10"],
    );
    assert_has(&parts(&output.bytes)["xl/charts/chart1_1.xml"], &["'Sales'!C2:C4"]);
}

#[test]
fn a_row_at_the_top_of_a_list_joins_the_sum_and_the_chart() {
    let edits = json!([{"sheet": "Sales", "insert_at": 2, "rows": [["Pad", "5"]]}]);
    let output = edit(&sales(), edits).unwrap();
    assert_has(&text(&output.bytes), &["| 2 | Pad | 5 | 50 |", "| 5 | Total | | 100 |"]);
    assert_has(&parts(&output.bytes)["xl/charts/chart1_1.xml"], &["'Sales'!C2:C4"]);
}

#[test]
fn a_running_balance_goes_through_new_rows_wherever_they_stand() {
    let rows = json!([
        ["Cash book"],
        ["Item", "In", "Balance", "So far"],
        ["a", 10, {"formula": "=B3"}, {"formula": "=SUM(B$3:B3)"}],
        ["b", 20, {"formula": "=C3+B4"}, {"formula": "=SUM(B$3:B4)"}],
        ["c", 30, {"formula": "=C4+B5"}, {"formula": "=SUM(B$3:B5)"}],
    ]);
    let book = workbook(json!([{"rows": rows, "header_row": 0}]));
    for at in 3..=6 {
        let output = edit(&book, json!([{"insert_at": at, "rows": [["x", 100], ["y", 1000]]}]));
        assert_has(&text(&output.unwrap().bytes), &["| 1160 | 1160 |"]);
    }
}

#[test]
fn new_rows_overwrite_no_opening_balance_and_widen_no_moving_average() {
    let rows = json!([
        ["In", "Open", "Close", "Mean"],
        [1, 500, {"formula": "=B2+A2"}],
        [3, {"formula": "=C2"}, {"formula": "=B3+A3"}, {"formula": "=AVERAGE(A2:A3)"}],
        [5, {"formula": "=C3"}, {"formula": "=B4+A4"}, {"formula": "=AVERAGE(A3:A4)"}],
    ]);
    let book = workbook(json!([{"rows": rows}]));
    let with_row =
        |at| text(&edit(&book, json!([{"insert_at": at, "rows": [[100]]}])).unwrap().bytes);
    assert_has(&with_row(2), &["| 3 | 1 | 500 | 501 |", "| 4 | 3 | 501 | 504 | 2 |"]);
    assert_has(&with_row(5), &["| 5 | 100 | 509 | 609 | 52.5 |"]);
}

#[test]
fn digits_stay_text_among_codes() {
    let rows = json!([["Code", "Tag", "n"], ["1001", "A", 1], ["1002", "B", 2]]);
    let book = workbook(json!([{"rows": rows, "formats": {"A": "@"}}]));
    let sums = json!({"cell": "D1", "formula": "=COUNT(A2:B4)&SUM(C2:C4)"});
    let output =
        edit(&book, json!([{"insert_at": 4, "rows": [["1003", "7", "4"]]}, sums])).unwrap();
    assert_has(&output.notes.concat(), &["B4 is text", "D1 = 07"]);
}

#[test]
fn a_field_in_a_charts_title_is_filled() {
    let chart = json!({"title": "For {{name}}", "categories": ["a"], "series": [{"name": "s", "values": [1]}]});
    let deck = from_markdown(Kind::Pptx, &format!("## A\n\n```chart\n{chart}\n```"));
    assert_has(
        &text(&edit(&deck, json!([{"fields": {"name": "Li"}}])).unwrap().bytes),
        &["For Li"],
    );
}

#[test]
fn a_deleted_row_leaves_the_sum_and_breaks_its_references_aloud() {
    let output = edit(&sales(), json!([{"sheet": "Sales", "delete_rows": [3, 3]}])).unwrap();
    assert_has(&text(&output.bytes), &["| 3 | Total | | 20 |", "| 1 | 2 | #REF! |"]);
    assert_has(&output.notes.concat(), &["now give errors: Tax!B1 = #REF!"]);
}

#[test]
fn what_cannot_be_computed_loses_its_value_and_so_does_all_that_needs_it() {
    let book =
        altered(&sales(), &[("B2*10", "VENDOR(B2)"), ("SUM(C2:C3)", "IFERROR(SUM(C2:C3),0)")]);
    let output = edit(&book, json!([{"cell": "Sales!B2", "value": 7}])).unwrap();
    assert_has(
        &output.notes.concat(),
        &["Not computed", "Sales!C2 (the function VENDOR", "Sales!C4", "Tax!A1"],
    );
    assert_has(&parts(&output.bytes)["xl/workbook.xml"], &["fullCalcOnLoad=\"1\""]);
    assert_has(&text(&output.bytes), &["| Total | | #NOT_COMPUTED |"]);
    // A change that does not reach it leaves its value alone.
    let output = edit(&book, json!([{"cell": "Sales!B3", "value": 1}])).unwrap();
    assert_has(&text(&output.bytes), &["| Pen | 2 | 20 |", "| Total | | 30 |"]);
}

#[test]
fn a_shared_formula_survives_the_loss_of_its_first_cell() {
    let shared = [
        ("<f>B2*10</f>", r#"<f t="shared" ref="C2:C3" si="0">B2*10</f>"#),
        ("<f>B3*10</f>", r#"<f t="shared" si="0"/>"#),
    ];
    let edits = json!([{"cell": "Sales!C2", "value": 1}, {"cell": "Sales!B3", "value": 4}]);
    assert_has(
        &text(&edit(&altered(&sales(), &shared), edits).unwrap().bytes),
        &["| Ink | 4 | 40 |", "| Total | | 41 |"],
    );
}

#[test]
fn dates_in_a_1904_workbook_are_stored_rightly_and_never_miscomputed() {
    let book = workbook(json!([{"rows": [[1, {"formula": "=YEAR(A1)"}]]}]));
    let book = altered(&book, &[("<bookViews>", r#"<workbookPr date1904="1"/><bookViews>"#)]);
    let output = edit(&book, json!([{"cell": "A1", "value": "2024-03-01"}])).unwrap();
    assert_has(&text(&output.bytes), &["| 2024-03-01 | #NOT_COMPUTED |"]);
}

#[test]
fn a_wrong_edit_is_refused() {
    let cases = [
        (json!({"cell": "Sales!B2", "formula": "=C4"}), "depends on itself"),
        (json!({"cell": "Sales!B2", "formula": "=(1"}), "Sales!B2 is wrong"),
        (json!({"cell": "B2", "value": 1}), "sheets: Sales, Tax, Other"),
        (json!({"cell": "Sales!B2", "valeu": 1}), "unknown field `valeu`"),
        (json!({"sheet": "Sales", "delete_rows": [3, 2]}), "the first and the last"),
    ];
    for (wrong, why) in cases {
        assert_has(&edit(&sales(), json!([wrong])).unwrap_err().to_string(), &[why]);
    }
}

#[test]
fn text_is_replaced_across_runs_and_keeps_their_formats() {
    for (kind, part) in [(Kind::Docx, "word/document.xml"), (Kind::Pptx, "ppt/slides/slide1.xml")] {
        let file = from_markdown(
            kind,
            "## Terms\n\nDear {{ na**me** }}, pay in **30** days to {{bank}}. Pay pay.",
        );
        let edits =
            json!([{"fields": {"name": "<王>"}}, {"find": "in 30 days", "replace": "in 45 days"}]);
        let output = edit(&file, edits).unwrap();
        assert_has(&text(&output.bytes), &["Dear <王>, pay in 45 days"]);
        assert_has(&parts(&output.bytes)[part], &[">45</"]);
        assert_has(&output.notes.concat(), &["not given: bank"]);
        assert_eq!(changed_parts(&file, &output.bytes), [part]);

        let error = |wrong: Json| edit(&file, json!([wrong])).unwrap_err().to_string();
        assert_has(&error(json!({"find": "pay", "replace": ""})), &["occurs 2 times"]);
        assert_has(&error(json!({"fields": {"nmae": 1}})), &["no field \"nmae\"", "bank, name"]);
    }
}

#[test]
fn a_content_control_is_filled_by_its_tag() {
    let control = r#"<w:body><w:sdt><w:sdtPr><w:tag w:val="city"/><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:p><w:r><w:t>Click here</w:t></w:r></w:p></w:sdtContent></w:sdt>"#;
    let file = altered(&from_markdown(Kind::Docx, "End"), &[("<w:body>", control)]);
    assert!(
        text(&edit(&file, json!([{"fields": {"city": "Oslo"}}])).unwrap().bytes)
            .starts_with("Oslo\n\nEnd")
    );
}
