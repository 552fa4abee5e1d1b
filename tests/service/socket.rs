//! The agents' WebSocket, as a client that speaks the protocol by hand finds it.

use std::net::TcpStream;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::harness::{PATIENCE, Service};
use crate::scene::{DATA_CLOCK, assert_mentions, report};

struct Agent {
    socket: WebSocket<TcpStream>,
    heard: Vec<Value>,
}

impl Agent {
    fn connect(service: &Service, name: &str) -> Self {
        let request =
            ClientRequestBuilder::new(format!("ws://{}/api/v1/agents/ws", service.address).parse().unwrap())
                .with_header("Authorization", format!("Bearer {}", service.token("agent", name)));
        let stream = TcpStream::connect(service.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut agent = Self { socket: tungstenite::client(request, stream).unwrap().0, heard: Vec::new() };
        agent.say(json!({"type": "hello", "stream": "one"}));
        assert_eq!(agent.hear("welcome", |_| true)["agent"], name);
        agent
    }

    fn say(&mut self, frame: Value) {
        self.socket.send(Message::text(frame.to_string())).unwrap();
    }

    fn hear(&mut self, kind: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let started = std::time::Instant::now();
        loop {
            if let Some(found) = self.heard.iter().position(|it| it["type"] == kind && wanted(it)) {
                return self.heard.remove(found);
            }
            assert!(started.elapsed() < PATIENCE, "no such `{kind}` in {:?}", self.heard);
            if let Message::Text(text) = self.socket.read().unwrap() {
                self.heard.extend(serde_json::from_str::<Vec<Value>>(&text).unwrap());
            }
        }
    }

    fn closing(&mut self) -> CloseCode {
        let mut messages = std::iter::repeat_with(|| self.socket.read().unwrap()).take(10);
        messages
            .find_map(|message| if let Message::Close(frame) = message { frame } else { None })
            .unwrap()
            .code
    }
}

#[test]
fn a_bad_report_is_acknowledged_and_spoils_no_other() {
    let service = Service::start(DATA_CLOCK);
    let mut agent = Agent::connect(&service, "north");
    let numbered = |seq: u64, report: Value| json!({"type": "report", "seq": seq, "report": report});
    agent.say(json!([numbered(1, report("fire", 7.0, 5)), numbered(2, report("flod", 7.0, 10))]));
    assert_mentions(agent.hear("fault", |_| true)["reason"].as_str().unwrap(), &["seq 2", "flod"]);
    agent.hear("ack", |ack| ack["seq"] == 2);

    let mut long = report("fire", 7.0, 15);
    long["id"] = json!("x".repeat(5000));
    agent.say(numbered(3, long));
    assert_mentions(agent.hear("fault", |_| true)["reason"].as_str().unwrap(), &["seq 3", "4096"]);
    agent.hear("ack", |ack| ack["seq"] == 3);
    agent.socket.send(Message::text("{")).unwrap();
    assert_mentions(agent.hear("fault", |_| true)["reason"].as_str().unwrap(), &["not JSON"]);
    agent.say(numbered(4, report("fire", 7.0, 20)));
    agent.hear("ack", |ack| ack["seq"] == 4);
    assert_mentions(&service.anonymous().get("/metrics").text, &["roundtable_bad_agent_messages_total 3\n"]);
}

#[test]
fn a_kept_report_can_be_recalled_many_times_but_only_on_its_own_connection() {
    let service = Service::start(DATA_CLOCK);
    let mut agent = Agent::connect(&service, "north");
    agent.say(json!({"type": "report", "seq": 1, "keep": 7, "report": report("fire", 7.0, 5)}));
    agent.hear("ack", |ack| ack["seq"] == 1);
    let recall = json!({"type": "recall", "table": "gone", "slots": vec![7; 1000]});
    let last = json!({"type": "report", "seq": 2, "report": report("fire", 7.0, 10)});
    agent.say(recall.clone());
    agent.say(json!([recall, last]));
    agent.hear("ack", |ack| ack["seq"] == 2);
    assert_mentions(&service.anonymous().get("/metrics").text, &["roundtable_bad_agent_messages_total 0\n"]);

    let mut successor = Agent::connect(&service, "north");
    successor.say(recall);
    assert_mentions(successor.hear("fault", |_| true)["reason"].as_str().unwrap(), &["slot 7"]);
}

#[test]
fn a_connection_is_closed_with_its_reason() {
    let mut service = Service::start("");
    let [mut revoked, mut replaced, mut large, mut last] =
        ["a", "b", "c", "d"].map(|name| Agent::connect(&service, name));
    service.folder.run("token revoke --data data --name a");
    assert_eq!(revoked.closing(), CloseCode::Policy);
    let _successor = Agent::connect(&service, "b");
    assert_eq!(replaced.closing(), CloseCode::Again);
    let _ = large.socket.send(Message::text(" ".repeat((1 << 20) + 1)));
    assert_eq!(large.closing(), CloseCode::Size);
    service.stop();
    assert_eq!(last.closing(), CloseCode::Restart);
}
