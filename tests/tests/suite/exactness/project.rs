//! A git project with a server on it, which edits change in the editor and on disk.

use fastrand::Rng;
use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, altered_libraries, repository};

pub const MAIN: &str = "main.cl";
pub const TEMPLATES: &str = "templates.clcpp";
pub const PROGRAMS: [&str; 2] = [MAIN, TEMPLATES];
pub const DATABASE: &str = "build/compile_commands.json";

pub struct Project {
    pub client: Client,
    pub folder: Folder,
    pub random: Rng,
    /// The GPU chosen in the editor, in place of the settings'.
    pub picked_gpu: Option<&'static str>,
    numbers_used: u32,
}

impl Project {
    pub fn open(seed: u64) -> Self {
        let folder = Folder::copy_of(&repository().join("tests/data/exactness"));
        folder.write(".gitignore", "/build/\n/libraries/\n");
        altered_libraries::copy_into(&folder, "libraries");
        folder.git("init");
        folder.commit();
        // `git checkout -` then goes between two branches that differ.
        folder.git("checkout -b other");
        folder.write("on_disk.h", "#define ON_DISK 50\n");
        folder.commit();

        let baseline = ["save", "git"][seed as usize % 2];
        let mut client = Client::start_refreshing(folder.path(), json!({ "baseline": baseline }));
        PROGRAMS.iter().for_each(|file| client.open(file));
        Self { client, folder, random: Rng::with_seed(seed), picked_gpu: None, numbers_used: 0 }
    }

    /// Unlike the last few, and always of three digits, so that a file keeps its size.
    pub fn new_number(&mut self) -> u32 {
        self.numbers_used += 1;
        100 + self.numbers_used * 4 % 900
    }

    pub fn has(&self, name: &str) -> bool {
        self.folder.path().join(name).exists()
    }

    /// The editor's if the file is open, and otherwise the disk's.
    pub fn text(&self, name: &str) -> String {
        let open = self.client.documents.get(name);
        open.map_or_else(|| self.folder.read(name), |(_, text)| text.clone())
    }

    /// In one of the ways that tools do: in place, by a rename, or keeping the file's time.
    pub fn write(&mut self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        match (self.random.u8(..3), path.metadata()) {
            (0, Ok(_)) => {
                self.folder.write("draft", bytes);
                std::fs::rename(self.folder.path().join("draft"), path).unwrap();
            }
            (1, Ok(old)) => {
                self.folder.write(name, bytes);
                std::fs::File::open(path).unwrap().set_modified(old.modified().unwrap()).unwrap();
            }
            _ => self.folder.write(name, bytes),
        }
    }

    /// In the editor, which now and then saves, if the file is open; and otherwise on disk.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        if !self.client.documents.contains_key(name) {
            return self.write(name, self.text(name).replacen(old, new, 1));
        }
        self.client.replace(name, old, new);
        if self.random.u8(..4) == 0 {
            self.client.save(name);
        }
    }

    pub fn pick_gpu(&mut self, gpu: Option<&'static str>) {
        self.picked_gpu = gpu;
        self.client.command("wavelens.setGpu", json!(gpu));
    }

    /// A list in wavelens.toml, whose lists are JSON too.
    pub fn setting(&self, key: &str) -> Vec<String> {
        let settings = self.text("wavelens.toml");
        let list = settings.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "));
        serde_json::from_str(list.unwrap()).unwrap()
    }

    /// What the settings' files mean for `program`, as clang's options.
    pub fn options(&self, program: &str) -> Vec<String> {
        let mut options = vec!["--rocm-device-lib-path=libraries".to_owned()];
        if program == TEMPLATES {
            options.push("-cl-std=CLC++".into());
        } else if self.has(DATABASE) {
            let commands: Value = serde_json::from_str(&self.text(DATABASE)).unwrap();
            options.push(commands[0]["arguments"][1].as_str().unwrap().into());
        }
        for (key, flag) in [("include_paths", "-I"), ("defines", "-D"), ("options", "")] {
            options.extend(self.setting(key).iter().map(|value| format!("{flag}{value}")));
        }
        options
    }

    /// A copy of the bytes that are there now, as if every open file had been saved.
    pub fn saved_copy(&self) -> Folder {
        let copy = Folder::copy_of(self.folder.path());
        self.client.documents.iter().for_each(|(name, (_, text))| copy.write(name, text));
        copy
    }
}
