//! Turns what a server returns into what a model can read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::items;
use crate::workspace::text;
use crate::{Image, Json, ToolOutput};

/// The content of a tool's result, of a resource, or of a prompt.
pub(super) fn output(result: &Json) -> ToolOutput {
    let messages = items(&result["messages"]).iter().map(|message| &message["content"]);
    let blocks = items(&result["content"]).iter().chain(items(&result["contents"])).chain(messages);
    let mut images = Vec::new();
    let mut texts: Vec<_> = blocks.filter_map(|block| read(block, &mut images)).collect();
    // A server that gives both mostly says the same twice: as JSON, or as one value that it wraps.
    if let Some(structured) = result.get("structuredContent") {
        let is_wrapper = structured.as_object().is_some_and(|it| it.len() == 1);
        let is_repeated = |text: &String| {
            text.trim_start().starts_with(['{', '['])
                || is_wrapper && !structured["result"].is_null()
                || structured.as_object().is_some_and(|it| it.values().any(|value| value == text))
        };
        if !texts.iter().any(is_repeated) {
            texts.push(structured.to_string());
        }
    }
    if texts.is_empty() && images.is_empty() {
        texts.push("Done.".into());
    }
    ToolOutput { text: texts.join("\n"), images }
}

fn read(block: &Json, images: &mut Vec<Image>) -> Option<String> {
    let block = block.get("resource").unwrap_or(block);
    let field = |name| block[name].as_str();
    if let Some(text) = field("text") {
        return Some(text.to_owned());
    }
    let (uri, kind) = (field("uri").unwrap_or_default(), field("mimeType").unwrap_or("binary"));
    let Some(data) = field("data").or(field("blob")) else {
        return Some(format!("[{}]({uri})", field("name").unwrap_or("resource")));
    };
    let bytes = STANDARD.decode(data).unwrap_or_default();
    // Its bytes decide: a picture with a wrong type would fail every later request.
    if let Ok(image) = Image::from_bytes(&bytes) {
        images.push(image);
        return None;
    }
    let readable = kind.starts_with("text/") || kind.ends_with("json") || kind.ends_with("xml");
    Some(match text::decode(&bytes).filter(|_| readable) {
        Some((text, _)) => text.into_owned(),
        None => format!("[{} bytes of {kind}, which cannot be shown] {uri}", bytes.len()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    #[test]
    fn structured_content_is_added_unless_the_text_repeats_it() {
        let shown = |text: &str, structured| {
            output(&json!({"content": [{"text": text}], "structuredContent": structured})).text
        };
        assert_eq!(shown("Found 2", json!({"ids": [4, 7]})), "Found 2\n{\"ids\":[4,7]}");
        assert_eq!(shown("{\"ids\": [4]}", json!({"ids": [4]})), "{\"ids\": [4]}");
        assert_eq!(shown("12", json!({"result": 12})), "12");
        assert_eq!(shown("a file", json!({"content": "a file"})), "a file");
    }
}
