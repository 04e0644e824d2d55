//! SQL over tables as people really save them.

use serde_json::{Value as Json, json};
use workbench_office::{Result, query};

use crate::files::{altered, assert_has, workbook};

fn ask(name: &str, bytes: impl AsRef<[u8]>, question: Json) -> Result<String> {
    query(&[(name, bytes.as_ref())], &serde_json::from_value(question).unwrap())
}

fn sql(csv: &str, sql: &str) -> Result<String> {
    ask("t.csv", csv, json!({"sql": sql}))
}

#[test]
fn an_untidy_file_gives_the_same_answer_as_a_clean_one() {
    let files = [
        "day,who,amount\n2024-01-31,A,1200.5\n2024-02-03,B,-300\n",
        "\u{FEFF}Report,,\r\n,,\r\nDay , Who,Amount\r\n2024/1/31,A,\"1,200.50\"\r\n,,\r\n2024/2/3,B,(300)\r\nTotal,,900.5",
        "sep=;\nday;who;amount\n31.01.2024;A;1.200,5 €\n03.02.2024;B;300- €\n\nSource: sales\n",
        "Exported:\t2024-05-01\nday\twho\tamount\n\t\tdollars\n1/31/2024\tA\t1.2005E3\n2/3/2024\tB\t\u{2212}300\n",
        "Info,,Figures\nday,who,amount\n2024年1月31日,A,１２００.５元\n3 Feb 2024,B,-300\n合计,,900.5\n",
    ];
    for file in files {
        let answer = sql(file, "SELECT COUNT(*), SUM(amount), MAX(day) FROM t").unwrap();
        assert_has(&answer, &["| 2 | 900.5 | 2024-02-03 |"]);
    }
}

#[test]
fn the_caller_can_say_which_row_is_the_header_or_that_none_is() {
    let file = "north,south\nwho,where\nA,B\n";
    let with = |row, sql| ask("t.csv", file, json!({"sql": sql, "header_row": row})).unwrap();
    assert_has(&with(2, "SELECT COUNT(*), MIN(who) FROM t"), &["| 1 | A |"]);
    assert_has(&with(0, "SELECT COUNT(*) FROM t"), &["| 3 |"]);
}

#[test]
fn a_row_without_end_is_refused_by_its_number() {
    let error = sql(&format!("a,b\n1,\"{}", "x".repeat(17 << 20)), "SELECT 1").unwrap_err();
    assert_has(&error.to_string(), &["row 2 is over 16 MiB"]);
}

#[test]
fn codes_and_long_ids_stay_text_and_division_is_not_rounded() {
    let answer = sql(
        "code,id,n\n007,110101199003074518,7\n12,110101199003074519,2\n",
        "SELECT *, n / 2 FROM t",
    );
    assert_has(&answer.unwrap(), &["| 007 | 110101199003074518 | 7 | 3.5 |"]);
}

#[test]
fn what_is_ambiguous_is_refused_until_the_caller_decides() {
    let cases = [
        ("k,x\na,01/02/2024\nb,03/04/2024\n", "day or the month", "dmy", "2024-04-03"),
        ("k;x\na;1.234\nb;2.500\n", "decimals or thousands", "decimal_comma", "2500"),
        ("k,x\na,about 9\nb,4\nc,5\n", "\"about 9\" in row 2 is not a number", "number", "5"),
        ("k,x\na,$3\nb,€4\n", "different units", "number", "4"),
    ];
    for (file, cause, choice, most) in cases {
        assert_has(&sql(file, "SELECT MAX(x) FROM t").unwrap_err().to_string(), &[cause]);
        assert_has(&sql(file, "SELECT MIN(k) FROM t").unwrap(), &["| a |"]);
        let answer =
            ask("t.csv", file, json!({"sql": "SELECT MAX(x) FROM t", "types": {"x": choice}}));
        assert_has(&answer.unwrap(), &[&format!("| {most} |")]);
    }
}

#[test]
fn a_broken_row_is_named() {
    let error = |file| sql(file, "SELECT * FROM t").unwrap_err().to_string();
    assert_has(&error("who,n\nA,1\n\nB, Inc,2\n"), &["row 4 has 3 fields"]);
    assert_has(&error("who,n\n\"A,1\nB,2\n"), &["row 2 is never closed"]);
}

#[test]
fn a_company_called_total_is_data() {
    let answer = sql("who,n\nShell,5\nTotal,7\nEni,1\nTotal,13\n", "SELECT SUM(n) FROM t").unwrap();
    assert_has(&answer, &["| 13 |", "left out: 5 (Total)"]);
}

#[test]
fn a_label_that_is_merged_down_belongs_to_each_row() {
    let book = workbook(json!([{"rows": [["region", "n"], ["East", 1], [null, 2], ["West", 4]]}]));
    let book = altered(
        &book,
        &[("</sheetData>", r#"</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#)],
    );
    let answer =
        ask("t.xlsx", book, json!({"sql": "SELECT SUM(n) FROM Sheet1 WHERE region = 'east'"}));
    assert_has(&answer.unwrap(), &["| 3 |"]);

    let book = workbook(json!([{"rows": [["n", "订单号", "fee"], [1, 1001, 5], [2]]}]));
    let merged =
        r#"</sheetData><mergeCells><mergeCell ref="B2:B3"/><mergeCell ref="C2:C3"/></mergeCells>"#;
    let sums = json!({"sql": "SELECT SUM(n), SUM(fee) FROM t WHERE 订单号 = 1001"});
    assert_has(
        &ask("t.xlsx", altered(&book, &[("</sheetData>", merged)]), sums).unwrap(),
        &["| 3 | 5 |"],
    );
}

#[test]
fn one_label_typed_in_several_ways_is_one_group() {
    let answer =
        sql("k,n\nNorth,1\nnorth ,2\nNorth.,4\nＮorth,8\n", "SELECT SUM(n) FROM t GROUP BY k");
    assert_has(&answer.unwrap(), &["| 15 |", "\"North.\" is read as \"North\""]);
}

#[test]
fn a_header_of_two_rows_names_each_column_once() {
    let file = "姓名,销售,,成本,\n,Q1,Q2,Q1,Q2\n甲,1,2,3,4\n乙,5,6,7,8\n";
    assert_has(&sql(file, "SELECT MAX(姓名), SUM(\"成本 Q1\") FROM t").unwrap(), &["| 甲 | 10 |"]);
}

#[test]
fn only_select_runs_and_a_mistake_shows_the_columns() {
    for statement in [
        "DELETE FROM t",
        "ATTACH ':memory:' AS x",
        "PRAGMA query_only = OFF",
        "VACUUM",
        "SELECT SUM(\"m\") FROM t",
    ] {
        assert_has(
            &sql("k,n\na,1\n", statement).unwrap_err().to_string(),
            &["\"k\" text, \"n\" number"],
        );
    }
}

#[test]
fn a_total_is_left_out_under_any_usual_label_or_by_its_formula() {
    let labels = [
        "合计金额",
        "合计（元）",
        "总金额",
        "人民币合计：",
        "合計",
        "销售 汇总",
        "Total (USD)",
        "Total amount",
        "Sales Total:",
    ];
    for label in labels {
        let answer = sql(&format!("k,n\na,10\nb,20\n{label},30\n"), "SELECT SUM(n) FROM t");
        assert_has(&answer.unwrap(), &["| 30 |", "left out: 4"]);
    }
    let signed = "k,n\na,10.4\nb,20.4\nTotal,31\n合计（大写）,叁拾壹元\n制表人：甲,审核：乙\n";
    assert_has(&sql(signed, "SELECT SUM(n) FROM t").unwrap(), &["| 30.8 |"]);
    assert_has(&sql("k,n\nEni,1\nTotal Energies,1\n", "SELECT SUM(n) FROM t").unwrap(), &["| 2 |"]);
    let rows = json!([["k", "n"], ["a", 1], ["a", {"formula": "=SUBTOTAL(9,B2:B2)"}], ["b", 2], [null, {"formula": "=SUM(B4:B4)"}]]);
    let answer =
        ask("t.xlsx", workbook(json!([{"rows": rows}])), json!({"sql": "SELECT SUM(n) FROM t"}));
    assert_has(&answer.unwrap(), &["| 3 |"]);
}

#[test]
fn amounts_with_units_add_up_and_other_text_is_never_taken_for_a_number() {
    let file = |a: &str, b: &str| format!("k,x\na,\"{a}\"\nb,\"{b}\"\n");
    for (a, b) in [
        ("1,200 CAD", "2,300 CAD"),
        ("1,200箱", "2,300箱"),
        ("₹1,200", "₹2,300"),
        ("`1200.00", "`2300.00"),
    ] {
        assert_has(&sql(&file(a, b), "SELECT SUM(x) FROM t").unwrap(), &["| 3500 |"]);
    }
    for (a, b) in [
        ("1,200 crates", "3 crates"),
        ("1,200", "0100"),
        ("7:30", "8:45"),
        ("2024-01-05", "2024-02-06"),
    ] {
        for wrong in ["SELECT SUM(x) FROM t", "SELECT t.x - 1 FROM t"] {
            assert_has(&sql(&file(a, b), wrong).unwrap_err().to_string(), &[a, "not numbers"]);
        }
        assert_has(&sql(&file(a, b), "SELECT * FROM t").unwrap(), &[b]);
    }
    let rows = json!([["k", "x"], ["a", 0.3125], ["b", 1.25]]);
    let timesheet = workbook(json!([{"rows": rows, "formats": {"B": "[h]:mm"}}]));
    let hours = ask("t.xlsx", timesheet, json!({"sql": "SELECT SUM(x) FROM t"}));
    assert_has(&hours.unwrap(), &["| 37.5 |", "in h"]);
}

#[test]
fn a_whole_number_is_its_digits_as_text() {
    let file = "手机号,year,sku,month\n13800138000,2024,1E5,2024.1\n13900139001,2025,12,2024.10\n";
    let answer = sql(file, "SELECT year / 16, sku, month FROM t WHERE 手机号 LIKE '%8000'");
    assert_has(&answer.unwrap(), &["| 126.5 | 1E5 | 2024.1 |"]);
    let answer = sql(file, "SELECT MAX(year) || '-', COUNT(DISTINCT month) FROM t");
    assert_has(&answer.unwrap(), &["| 2025- | 2 |"]);
}

#[test]
fn an_unusual_header_takes_no_row_of_data_and_is_not_taken_for_one() {
    let files = [
        (",Q1,Q2\nNorth,-,-\nSouth,10,20\n", "Q2"),
        ("姓名,部门,,奖金\n甲,销售,新人,无\n乙,销售,,20\n", "奖金"),
        ("Product,Region,2024\nPen,East,5\nInk,West,20\n", "2024"),
        ("时间(GMT+08:00),n\n2024-01-05,5\n2024-01-06,20\n", "n"),
        ("k,n,\na,5,\nb,20,late\n", "n"),
    ];
    for (file, column) in files {
        let answer = sql(file, &format!("SELECT COUNT(*), MAX(\"{column}\") FROM t"));
        assert_has(&answer.unwrap(), &["| 2 | 20 |"]);
    }
}

#[test]
fn a_year_of_two_digits_is_not_guessed_where_it_may_come_first() {
    let first = |dates: &str| {
        sql(&format!("k,x\na,{}\n", dates.replace(' ', "\nb,")), "SELECT MIN(x) FROM t")
    };
    assert_has(&first("24/01/05 24/03/15").unwrap_err().to_string(), &["year first", "ymd"]);
    assert_has(&first("31/01/24 15/02/24").unwrap(), &["| 2024-01-31 |"]);
    assert_has(&first("28/12/23 28/01/24").unwrap(), &["| 2023-12-28 |"]);
    assert_has(&first("99/12/31 01/02/03").unwrap(), &["| 1999-12-31 |"]);
    assert_has(&first("14/07/55").unwrap(), &["| 1955-07-14 |"]);
    assert_has(&first("2024/1/5下午3:00").unwrap(), &["| 2024-01-05 15:00:00 |"]);
}

#[test]
fn a_row_that_only_sounds_like_a_total_a_unit_or_a_header_is_data() {
    for file in [
        "k,q,n\nTea,1,5\nCake,1,10\nDim sum,2,18\n",
        "k,a,b\nx,1,1\n员工总数,100,120\n资产总额,100,300\n",
        "k,n\nx,1\n办公费,500\n差旅费汇总,500\n",
        "k,q,n\nx,2,1\nSoap,1,3\nColgate Total,1,18\n",
        "k,n,note\na,1,\nb,2,\n大写字母卡,,缺货\n",
        "姓名,语文,数学\n张,,\n李,80,90\n王,1,2\n",
        "姓名,有,无\n甲,1,2\n乙,3,4\n丙,5,6\n",
    ] {
        assert_has(&sql(file, "SELECT COUNT(*) FROM t").unwrap(), &["| 3 |"]);
    }
    let rows = json!([["k", "n"], ["a", 1], ["b", 2], ["Revenue", {"formula": "=SUM(B2:B3)"}]]);
    let line = json!({"sql": "SELECT n FROM t WHERE k = 'Revenue'"});
    assert_has(&ask("t.xlsx", workbook(json!([{"rows": rows}])), line).unwrap(), &["| 3 |"]);
}

#[test]
fn sound_arithmetic_is_neither_refused_nor_rounded() {
    let file =
        "who,end,month,year,No. of returns\nA,2024-01-05,01,2024,3\nB,2024-02-06,10,2024,4\n";
    for (statement, answer) in [
        ("SELECT SUM(\"No. of returns\") / COUNT(*), year || '-' FROM t", "| 3.5 | 2024- |"),
        ("SELECT SUM(who) FROM (SELECT COUNT(who) AS who FROM t)", "| 2 |"),
        ("SELECT MIN(\"end\"), CASE WHEN 1 THEN 2 END * 3 FROM t", "| 6 |"),
        ("SELECT MAX((month - 1) / 3 + 1) FROM t", "| 4 |"),
        ("SELECT COUNT(*) / 1 FROM t WHERE CAST(year AS TEXT) = '2024'", "| 2 |"),
    ] {
        assert_has(&sql(file, statement).unwrap(), &[answer]);
    }
}
