//! The mocks reject what they should, so that passing them means something.
//!
//! Each test takes the binary's own request for the second turn, which is accepted, and spoils it.

use serde_json::{Value, json};

use crate::{
    User,
    mock::{Chat, Gemini, Messages, Mishap, Mock, Request, Responses, Trouble, Vendor},
    script::{self, Script},
};

struct Sound {
    mock: Mock,
    request: Request,
}

impl Sound {
    /// A request whose history is one turn with two parallel calls.
    fn request(vendor: &'static dyn Vendor) -> Sound {
        let calls = vec![script::write("a.h", "a"), script::write("b.h", "b")];
        let user = User::new(vendor, Script::new([calls]));
        user.mock.state().mishaps = [(2, Mishap::Refusal(Trouble::Quota))].into();
        user.expect(1, user.asking("generate", &[]));
        assert_eq!(user.mock.turns_asked(), [1, 2]);
        let request = user.mock.state().asked[1].1.clone();
        assert!(request.clone().send(user.mock.address).starts_with("HTTP/1.1 200"));
        Sound { mock: user.mock, request }
    }

    #[track_caller]
    fn rejects(&self, reason: &str, spoil: impl FnOnce(&mut Value)) {
        let mut request = self.request.clone();
        spoil(&mut request.body);
        let response = request.send(self.mock.address);
        assert!(response.starts_with("HTTP/1.1 400") && response.contains(reason), "{response}");
    }
}

/// Takes out what a JSON pointer points to.
fn remove(body: &mut Value, pointer: &str) -> Value {
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match body.pointer_mut(parent).unwrap() {
        Value::Array(items) => items.remove(last.parse().unwrap()),
        fields => fields.as_object_mut().unwrap().remove(last).unwrap(),
    }
}

fn dropping(pointer: &str) -> impl FnOnce(&mut Value) {
    move |body| drop(remove(body, pointer))
}

/// Changes a text as little as a careless client would: trimmed, or in URL-safe base64.
fn altering(pointer: &str) -> impl FnOnce(&mut Value) {
    move |body| {
        let text = body.pointer_mut(pointer).unwrap();
        *text = text.as_str().unwrap().trim().replace('+', "-").into();
    }
}

fn push(list: &mut Value, items: impl IntoIterator<Item = Value>) {
    list.as_array_mut().unwrap().extend(items);
}

#[test]
fn messages() {
    let sound = Sound::request(&Messages);
    sound.rejects("invalid signature", dropping("/messages/1/content/0"));
    sound.rejects("invalid signature", dropping("/messages/1/content/0/signature"));
    sound.rejects("invalid signature", altering("/messages/1/content/0/signature"));
    sound.rejects("invalid signature", altering("/messages/1/content/0/thinking"));
    sound.rejects("cannot be modified", dropping("/messages/1/content/2"));
    sound.rejects("cannot be modified", |body| {
        body["messages"][1]["content"].as_array_mut().unwrap().swap(1, 2);
    });
    sound.rejects("cannot be modified", |body| {
        let call = json!({"role": "assistant", "content": [remove(body, "/messages/1/content/4")]});
        let result = json!({"role": "user", "content": [remove(body, "/messages/2/content/1")]});
        push(&mut body["messages"], [call, result]);
    });
    sound.rejects("needs a tool_result", dropping("/messages/2/content/1"));
    sound.rejects("needs a tool_result", |body| {
        let text = json!({"type": "text", "text": "Results:"});
        body["messages"][2]["content"].as_array_mut().unwrap().insert(0, text);
    });
    sound.rejects("a user must end it", dropping("/messages/2"));
    sound.rejects("unknown field `temperature`", |body| body["temperature"] = json!(1));
    sound.rejects("the cap", dropping("/max_tokens"));
}

#[test]
fn responses() {
    let sound = Sound::request(&Responses::OpenAi);
    sound.rejects("required reasoning item", dropping("/input/1"));
    sound.rejects("no item with this id", dropping("/input/1/encrypted_content"));
    sound.rejects("could not be verified", altering("/input/1/encrypted_content"));
    sound.rejects("following item", dropping("/input/2/phase"));
    sound.rejects("call is missing", |body| body["input"].as_array_mut().unwrap().swap(4, 5));
    sound.rejects("no tool output", dropping("/input/6"));
    sound.rejects("no tool output", |body| {
        body["input"][5]["call_id"] = body["input"][3]["id"].clone();
    });
    sound.rejects("store nothing", dropping("/store"));
    sound.rejects("unknown field `max_tokens`", |body| body["max_tokens"] = json!(1));
}

#[test]
fn gemini() {
    let sound = Sound::request(&Gemini);
    sound
        .rejects("missing its thought signature", dropping("/contents/1/parts/3/thoughtSignature"));
    sound.rejects("corrupted", altering("/contents/1/parts/3/thoughtSignature"));
    sound.rejects("corrupted", |body| {
        let signature = remove(body, "/contents/1/parts/3/thoughtSignature");
        body["contents"][1]["parts"][4]["thoughtSignature"] = signature;
    });
    sound.rejects("stay in one content", |body| {
        let call = json!({"role": "model", "parts": [remove(body, "/contents/1/parts/4")]});
        let result = json!({"role": "user", "parts": [remove(body, "/contents/2/parts/1")]});
        push(&mut body["contents"], [call, result]);
    });
    sound.rejects("responses must match", dropping("/contents/2/parts/1"));
    sound.rejects("responses must match", |body| {
        let result = json!({"role": "user", "parts": [remove(body, "/contents/2/parts/1")]});
        push(&mut body["contents"], [result]);
    });
    sound.rejects("tools are not declared", |body| {
        let schema = remove(body, "/tools/0/functionDeclarations/0/parametersJsonSchema");
        body["tools"][0]["functionDeclarations"][0]["parameters"] = schema;
    });
}

#[test]
fn chat_completions() {
    let sound = Sound::request(&Chat::DeepSeek);
    sound.rejects("reasoning_content must", dropping("/messages/2/reasoning_content"));
    sound.rejects("reasoning_content must", altering("/messages/2/reasoning_content"));
    sound.rejects("needs a tool message", dropping("/messages/4"));
    sound.rejects("must follow its call", dropping("/messages/2"));
    sound.rejects("stay in one message", |body| {
        let call = remove(body, "/messages/2/tool_calls/1");
        let result = remove(body, "/messages/4");
        push(&mut body["messages"], [json!({"role": "assistant", "tool_calls": [call]}), result]);
    });
    sound.rejects("is not JSON", |body| {
        body["messages"][2]["tool_calls"][0]["function"]["arguments"] = json!("{\"path\": \"a");
    });

    let sound = Sound::request(&Chat::OpenRouter);
    sound.rejects("reasoning_details must", dropping("/messages/2/reasoning_details"));
    sound.rejects("reasoning_details must", altering("/messages/2/reasoning_details/0/signature"));
    sound.rejects("reasoning_details must", |body| {
        let signature = remove(body, "/messages/2/reasoning_details/0/signature");
        let unmerged = json!({"type": "reasoning.text", "index": 0, "signature": signature});
        push(&mut body["messages"][2]["reasoning_details"], [unmerged]);
    });
}
