//! How the dashboard's files and its base map are served. `server/web/tests` has what happens in a browser.

use crate::harness::{Folder, Service};

#[test]
fn the_page_names_only_files_that_are_served_under_a_strict_policy() {
    let service = Service::start("[map]\nstyle = 'https://maps.example/style.json?key=1'");
    let browser = service.anonymous();
    let page = browser.get("/").expect(200);
    let policy = page.header("content-security-policy").unwrap();
    assert!(!policy.contains("unsafe"), "{policy}");

    let assets: Vec<_> = page.text.split('"').filter(|part| part.starts_with("/assets/")).collect();
    if assets.is_empty() {
        // It was built without npm.
        assert!(page.text.contains("/plain/login"), "{}", page.text);
        return;
    }
    assert!(
        policy.contains("script-src 'self';") && policy.contains("connect-src 'self' https://maps.example;")
    );
    for asset in assets {
        let response = browser.get(asset).expect(200);
        assert!(response.header("cache-control").unwrap().contains("immutable"));
        assert_eq!(response.header("content-security-policy"), Some(policy));
    }
    browser.get("/assets/missing.js").expect(404);
}

#[test]
fn a_base_map_is_served_in_ranges() {
    let folder = Folder::new();
    folder.write("town.pmtiles", b"PMTiles\x030123456789");
    let service = Service::start_in(folder, "[map]\npmtiles = 'town.pmtiles'");
    assert_eq!(service.viewer().json("deployment")["base_map"]["kind"], "pmtiles");

    let ask = |range| service.viewer().with("Range", range).get("base-map.pmtiles");
    let piece = ask("bytes=10-12").expect(206);
    assert_eq!((piece.text.as_str(), piece.header("content-range")), ("234", Some("bytes 10-12/18")));
    assert_eq!(ask("bytes=15-16383").expect(206).text, "789");
    ask("bytes=18-").problem(416);
    ask("bytes=0-1,4-5").problem(400);
    service.viewer().get("base-map.pmtiles").problem(400);

    service.folder.write("town.pmtiles", b"PMTiles\x03another town");
    assert_ne!(ask("bytes=10-12").expect(206).header("etag"), piece.header("etag"));
}
