//! Office files through `wb`: the gate, undo, and `wb doc`.

use serde_json::json;
use workbench_tests::Answer;

use crate::desk::Desk;

#[test]
fn an_edit_of_a_workbook_waits_for_approval_and_can_be_undone() {
    let edit = json!({"path": "a.xlsx", "edits": [{"cell": "B2", "value": 5}]});
    let desk = Desk::new([Answer::call("edit_document", edit), Answer::text("Done.")]);
    let rows = json!([["item", "n"], ["Pen", 2], ["Ink", {"formula": "=B2*2"}]]);
    let write = json!({"path": "a.xlsx", "sheets": [{"rows": rows}]}).to_string();
    let made = desk.wb(&["tool", "call", "--permission", "auto", "write_document", &write]);
    assert_eq!(made.code, Some(0), "{}", made.err);
    let before = std::fs::read(desk.file("a.xlsx")).unwrap();

    let asked = desk.wb(&["run", "--conversation", "c", "--permission", "ask", "--json", "Go"]);
    assert!(asked.out.contains("awaiting_approval") && asked.out.contains("+| 3 | Ink | 10 |"));
    assert_eq!(desk.wb(&["resume", "c", "--approve", "--json"]).code, Some(0));
    assert!(desk.wb(&["doc", "read", "a.xlsx"]).out.contains("| 3 | Ink | 10 |"));
    let sum = desk.wb(&["doc", "query", "a.xlsx", "--sql", "SELECT SUM(n) FROM a"]);
    assert!(sum.out.contains("| 15 |"), "{}", sum.err);

    assert_eq!(desk.wb(&["undo", "c"]).code, Some(0));
    assert_eq!(std::fs::read(desk.file("a.xlsx")).unwrap(), before);
}

#[test]
fn separated_values_are_queried_under_the_names_that_exports_give_them() {
    let desk = Desk::new([]);
    for name in ["t.xls", "t.txt"] {
        // 数量 in GBK.
        std::fs::write(desk.file(name), b"k\t\xca\xfd\xc1\xbf\na\t2\nb\t3\n").unwrap();
        let sum = desk.wb(&["doc", "query", name, "--sql", "SELECT SUM(数量) FROM t"]);
        assert!(sum.out.contains("| 5 |"), "{}", sum.err);
    }
}
