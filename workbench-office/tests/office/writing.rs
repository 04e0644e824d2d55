//! What is written reads back, and what cannot be is refused.

use serde_json::json;
use workbench_office::{Kind, read};

use crate::files::{assert_has, from_markdown, parts, text, workbook, write};

#[test]
fn formulas_have_values_and_text_is_never_a_formula() {
    let rows = json!([["=1+1", 110101199003074518u64, 3, {"formula": "=C1*2"}, {"formula": "=XLOOKUP(6,D1:D2,C1:C2)"}]]);
    let output = write(Kind::Xlsx, json!({"sheets": [{"rows": rows}]})).unwrap();
    assert_has(
        &text(&output.bytes),
        &["| =1+1 | 110101199003074518 | 3 | 6 | 3 |", "E1: =_xlfn.XLOOKUP("],
    );
    assert_has(&output.notes.concat(), &["Sheet1!A1 is the text", "Sheet1!D1 = 6"]);
}

#[test]
fn a_wrong_formula_is_reported_with_its_cell() {
    let cases = [
        ("=1/A1", "#DIV/0!"),
        ("=SUMM(A1)", "SUMM"),
        ("=SUM(A1", "brackets"),
        ("=A1 2", "cannot be parsed"),
        ("=B1+1", "itself"),
        ("=Other!A1", "no sheet"),
        ("=IFERROR(nothing,0)", "nothing"),
    ];
    for (formula, why) in cases {
        let error = write(Kind::Xlsx, json!({"sheets": [{"rows": [[0, {"formula": formula}]]}]}))
            .unwrap_err();
        assert_has(&error.to_string(), &["Sheet1!B1", why]);
    }
}

#[test]
fn arithmetic_on_ranges_is_marked_as_an_array_formula() {
    let book = workbook(json!([{"rows": [[1, 2, {"formula": "=SUM(A1:B1*A1:B1)"}]]}]));
    assert_has(
        &parts(&book)["xl/worksheets/sheet1.xml"],
        &[r#"<f t="array" ref="C1">SUM(A1:B1*A1:B1)</f><v>5</v>"#],
    );
}

#[test]
fn a_docx_reads_back_as_its_markdown() {
    let markdown =
        "# 报告 <&>\n\nText.\n\n3. Three\n   - Inner\n4. Four\n\n| A | B |\n|---|---|\n| x | 1 |\n";
    assert!(text(&from_markdown(Kind::Docx, markdown)).starts_with(markdown));
}

#[test]
fn a_pdf_keeps_its_chinese_and_repeats_a_tables_header_on_each_numbered_page() {
    let rows: String = (1..=40).map(|n| format!("| 产品{n} | {n}.50 |\n")).collect();
    let markdown = format!("# 报价单\n\n| 名称 | 单价 |\n|---|---|\n{rows}");
    let file = from_markdown(Kind::Pdf, &markdown);
    let read = text(&file);
    assert_has(&read, &["报价单", "| 产品40 | 40.50 |", "1 / 2", "2 / 2"]);
    assert_eq!(read.matches("| 名称 | 单价 |").count(), 2);
    assert!(file.len() < 100_000 && file == from_markdown(Kind::Pdf, &markdown));
}

#[test]
fn text_that_does_not_fit_a_slide_goes_on_to_the_next() {
    let bullets: String = (1..=12).map(|n| format!("- Point {n}.\n")).collect();
    let markdown = format!(
        "# Cover\n\n## Points\n\n{bullets}\n```notes\nSay this.\n```\n\n## Long\n\n{}",
        "word ".repeat(400)
    );
    let deck = read("a.pptx", &from_markdown(Kind::Pptx, &markdown)).unwrap();
    assert_has(
        &deck.markdown,
        &["Slide 3: Points (2/2)", "- Point 12.", "Notes: Say this.", "Long (2/"],
    );
    assert_eq!(
        (deck.markdown.matches("- Point").count(), deck.markdown.matches("word").count()),
        (12, 400)
    );
}

#[test]
fn mistakes_in_content_say_what_is_right() {
    let error = |kind, content| write(kind, content).unwrap_err().to_string();
    assert_has(
        &error(Kind::Xlsx, json!({"sheets": [{"data": []}]})),
        &["unknown field `data`", "\"rows\": [["],
    );
    assert_has(
        &error(Kind::Xlsx, json!({"sheets": [{"name": "a/b", "rows": []}]})),
        &["sheet name"],
    );
    assert_has(
        &error(Kind::Pptx, json!({"markdown": "## A\n```chart\n{}\n```"})),
        &["slide \"A\"", "\"series\""],
    );
    assert_has(&error(Kind::Docx, json!({"markdown": "![](a.png)"})), &["a.png does not exist"]);
    assert_has(&error(Kind::Pdf, json!({"markdown": "مرحبا"})), &["Write a docx"]);
}

#[test]
fn markdown_is_the_same_with_any_line_ends_and_a_byte_order_mark() {
    let markdown = "# A\n\n```\ncode\n```\n\nText.\n";
    for saved in [markdown.replace('\n', "\r"), format!("\u{FEFF}{markdown}")] {
        assert!(from_markdown(Kind::Docx, &saved) == from_markdown(Kind::Docx, markdown));
    }
}

#[test]
fn a_formula_costs_what_its_cells_hold_and_not_what_its_ranges_span() {
    let computed = |formula: &str| {
        let rows = json!([[{"formula": formula}], [null, 1, "a"], [null, 2, "b"]]);
        let output = write(Kind::Xlsx, json!({"sheets": [{"rows": rows}]}));
        output.map_or_else(|error| error.to_string(), |output| output.notes.concat())
    };
    for (formula, result) in [
        ("=SUM(B2:XFD1048576)", "A1 = 3"),
        ("=MAX( Sheet1!$B:$Z )+COUNTA(B:XFD)+COUNTIF(B:Z,1)", "A1 = 7"),
        ("=VLOOKUP(2,B:Z,2,FALSE)&XLOOKUP(2,B3:B1048576,C2:C1048575)", "A1 = ba"),
        ("=INDEX(B:Z,MATCH(2,B:B,0),2)&ROWS(B:Z)", "A1 = b1048576"),
        ("=SUM(B:Z*2)", "B:Z has too many cells"),
        ("=REPT(C2,30000)&REPT(C2,30000)", "#VALUE!"),
    ] {
        assert_has(&computed(formula), &[result]);
    }
}

#[test]
fn stars_in_sizes_and_masked_numbers_stay_and_a_cell_too_many_is_refused() {
    let line = "规格 60*40*30cm，长*宽*高，138****8000，139****9000";
    let file = from_markdown(Kind::Docx, &format!("{line}，共**5**件 *斜体*文字\n\n```\n2*3\n```"));
    assert_has(&text(&file), &[&format!("{line}，共5件 斜体文字"), "2*3"]);
    let table =
        |row| write(Kind::Docx, json!({"markdown": format!("| a | b |\n|-|-|\n{row}\n| z |")}));
    assert_has(&table("| x | y | 500 |").unwrap_err().to_string(), &["more cells", "| 500 |"]);
    assert_has(&text(&table("| x | y | |").unwrap().bytes), &["| x | y |"]);
}

#[test]
fn a_list_on_a_slide_keeps_its_first_number() {
    assert_has(&text(&from_markdown(Kind::Pptx, "## A\n\n3. x\n4. y")), &["3. x\n4. y"]);
}

#[test]
fn a_number_that_is_given_as_a_string_counts_but_a_code_stays_text() {
    let row =
        json!(["5", "12.50", "007", "13800138000", {"text": "9"}, {"formula": "=SUM(A1:E2)"}]);
    let book = workbook(json!([{"rows": [["2023"], row]}]));
    assert_has(&text(&book), &["| 007 | 13800138000 | 9 | 17.5 |"]);
    assert_has(&parts(&book)["xl/styles.xml"], &["\"0.00\""]);
}

#[test]
fn a_number_is_formatted_as_in_excel_or_left_to_it() {
    for (formula, result) in [
        (r#"=TEXT(A1,"yyyy年m月d日")"#, "= 2024年2月1日"),
        (r#"=TEXT("2024-03-05","yyyy/mm")"#, "= 2024/03"),
        (r#"=TEXT("TBD","yyyy")&TEXT("n/a","0.0")&TEXT(A1,"DD.MM.YYYY")"#, "= TBDn/a01.02.2024"),
        (r#"=TEXT(200,"0.00元")"#, "= 200.00元"),
        (r#"=TEXT(0.285,"0%")&TEXT(1.005,"0.00")&TEXT(2.5,"0")"#, "= 29%1.013"),
        (r##"=TEXT(LEN(TEXT(MAX(1,1234.5),"$#,##0.00")),"000")"##, "= 009"),
        (&format!("={}1{}", "TEXT(".repeat(40), r#","0")"#.repeat(40)), "only Excel"),
        (r#"=TEXT(200,"[DBNum2]")"#, "only Excel"),
        (r#"=TEXT("19851225","0000-00-00")"#, "only Excel"),
    ] {
        let rows = json!([["2024-02-01", {"formula": formula}]]);
        let output = write(Kind::Xlsx, json!({"sheets": [{"rows": rows}]})).unwrap();
        assert_has(&output.notes.concat(), &[result]);
    }
}
