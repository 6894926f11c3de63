//! Debian's MediaWiki on a free loopback port, with one page.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::common::wait_until;

const ROOT: &str = "/usr/share/mediawiki";

pub struct Wiki {
    pub api: String,
    child: Child,
    _folder: TempDir,
}

impl Wiki {
    pub fn start(title: &str, text: &str) -> Wiki {
        let (folder, address) = (
            TempDir::new().unwrap(),
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap(),
        );
        let (place, settings) = (folder.path().display(), folder.path().join("LocalSettings.php"));
        let maintain = |line: String| {
            fs::write(folder.path().join("input"), text).unwrap();
            let mut php = Command::new("php");
            php.current_dir(ROOT)
                .args(line.split_whitespace())
                .stdin(fs::File::open(folder.path().join("input")).unwrap());
            let output = php
                .env("MW_CONFIG_FILE", &settings)
                .output()
                .expect("`make test-live` installs php");
            assert!(output.status.success(), "{output:?}");
        };
        maintain(format!(
            "maintenance/install.php --dbtype sqlite --dbpath {place} --confpath {place} --server http://{address} \
             --scriptpath= --extensions TextExtracts --pass only-for-this-test Test Admin"
        ));
        maintain(format!("maintenance/edit.php {title}"));
        maintain("maintenance/runJobs.php".to_owned());
        let mut php = Command::new("php");
        php.args(["-S", &address.to_string(), "-t", ROOT])
            .env("MW_CONFIG_FILE", &settings)
            .stderr(Stdio::null());
        let wiki = Wiki {
            api: format!("http://{address}/api.php"),
            child: php.spawn().unwrap(),
            _folder: folder,
        };
        wait_until("php listens", || TcpStream::connect(address).is_ok());
        wiki
    }
}

impl Drop for Wiki {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
