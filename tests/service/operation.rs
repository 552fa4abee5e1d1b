//! Starting, stopping, reloading and watching the service.

use crate::harness::{Folder, Service, wait_for};

#[test]
fn it_starts_with_no_deployment_and_stops_cleanly_with_a_stream_open() {
    let mut service = Service::start_with(Folder::new(), "");
    service.anonymous().get("/healthz").expect(200);
    wait_for("readiness", || (service.anonymous().get("/readyz").status == 200).then_some(()));
    assert!(service.viewer().list("incidents").is_empty());

    let mut events = service.viewer().stream("stream");
    service.stop();
    assert_eq!(events.next(), None);
    service.restart();
    service.viewer().get("overview").expect(200);
}
