//! Each fault comes once, with its file, its line and a remedy.

use crate::load;

/// Loads files in which each faulty line ends in `#!` and words of its message, and expects just those faults.
/// The files are saved as some editors do, with a byte order mark and CRLF.
#[track_caller]
pub(crate) fn assert_faults(files: &[(&str, &str)]) {
    let saved: Vec<_> =
        files.iter().map(|(_, text)| format!("\u{feff}{}", text.replace('\n', "\r\n"))).collect();
    let saved: Vec<_> = files.iter().zip(&saved).map(|(&(name, _), text)| (name, text.as_str())).collect();
    let faults = load(&saved).unwrap_err();
    let mut messages: Vec<_> =
        faults.iter().map(|fault| fault.to_string().lines().next().unwrap().to_owned()).collect();

    for (name, text) in files {
        for (line, number) in text.lines().zip(1..) {
            let Some((_, words)) = line.split_once("#! ") else { continue };
            let place = format!("{name}:{number}: ");
            let found =
                messages.iter().position(|message| message.contains(&place) && message.contains(words));
            messages.remove(found.unwrap_or_else(|| panic!("no {place}{words} in {faults}")));
        }
    }
    assert!(messages.is_empty(), "unexpected: {messages:#?}");
}

#[test]
fn in_the_exits_of_undecided_tables() {
    assert_faults(&[(
        "town.toml",
        r#"[[undecided]]
        label = "flod"                #! did you mean `flood`?
        exit = "mayor"                #! `expert`
        deadline = "0s"               #! from 1s to 7d
        [[undecided]]
        label = "fire"
        otherwise = "citizens"        #! must be "expert" or "close"
        citizens = 0                  #! from 1 to 100
        fallbak = "announce"          #! did you mean `fallback`?
        [[undecided]]
        label = "fire"                #! already an entry for `fire`"#,
    )]);
}

#[test]
fn in_the_settings() {
    assert_faults(&[(
        "town.toml",
        r#"nmae = "Town"              #! did you mean `name`?
        simulated = "yes"             #! expected true or false
        timezone = "Europe/Berln"     #! did you mean `Europe/Berlin`?
        weekend = ["sat"]             #! `saturday`
        holidays = "holidays.csv"     #! expected a list in [square brackets]
        sensors = ["absent.csv"]      #! correct the path
        words = ["absent.toml"]       #! correct the path
        round = "2h"                  #! from 1s to 1h
        [agents]
        history = -1                  #! expected a whole number
        cell_m = 3                    #! must be from 50
        posts_slot = "quarter"        #! write a number and a unit
        [tables]
        anounce = 0.5                 #! did you mean `announce`?
        doubt = 7                     #! below `announce`"#,
    )]);
}

#[test]
fn in_the_sources() {
    assert_faults(&[(
        "town.toml",
        r#"[[source]]
        name = 1                      #! expected text in "quotes"
        kind = "celular"              #! did you mean `cellular`?
        [[source]]                    #! missing setting `name`; add it
        kind = "posts"
        [[source]]
        name = "buses"
        kind = "transit"
        files = [
            "monday.csv",             #! monday.csv: cannot be read
            "tuesday.csv",            #! tuesday.csv: cannot be read
        ]
        [[source]]
        name = "buses"                #! give this one another name
        kind = "posts"
        [[source]]
        name = "citizens"             #! stands for the citizens' panel
        kind = "posts"
        [[source]]
        name = "river"                #! have no position
        kind = "levels""#,
    )]);
    assert_faults(&[("town.toml", "[source] #! [[double brackets]]")]);
}

#[test]
fn in_the_syntax() {
    assert_faults(&[("town.toml", "simulated = true\nname = Town #! must be quoted")]);
}

#[test]
fn in_a_label_tree() {
    assert_faults(&[
        ("town.toml", "labels = 'labels.toml'"),
        (
            "labels.toml",
            r#"incident = ["fire", "crowd", "Big Bang"]  #! use lower-case letters
            crowd = ["fire"]                             #! list it under one label only
            fire = "blaze"                               #! expected a list
            weather = ["hail"]                           #! list it as a kind of `incident`
            not_incident = ["calm"]                      #! put `calm` under `incident`"#,
        ),
    ]);
}

#[test]
fn in_signatures_and_words() {
    assert_faults(&[
        ("town.toml", "signatures = ['signatures.toml']\nwords = ['words.toml']"),
        (
            "signatures.toml",
            r#"snow = 3                                  #! expected a [section]
            [fier]                                       #! did you mean `fire`?
            [fire]
            hours = [3, 1]                               #! write [low, high]
            extent_km = [1]                              #! expected a range
            frequency = 0                                #! above 0
            cellular = [{ times = [1, 2], share = 2 }]   #! stay below 1
            counts = [{ times = [1, 2] }]                #! missing setting `share`"#,
        ),
        (
            "words.toml",
            r#"dismis = ["drill"]                        #! did you mean `dismiss`?
            [fire]
            words = ["**"]                               #! needs a letter or a digit
            excpt = []                                   #! did you mean `except`?
            [volcano]                                    #! add it to the label tree"#,
        ),
    ]);
}
