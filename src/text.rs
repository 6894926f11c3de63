//! Reading a PGN file in the encoding that the user names.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

#[derive(clap::Args)]
pub struct Encoding {
    /// What a PGN file's names are written in, such as latin1 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = by_label)]
    encoding: Option<&'static encoding_rs::Encoding>,
}

impl Encoding {
    /// `bytes` as UTF-8. Without an encoding they pass unchanged, so that a wrong byte can be named.
    pub fn decode(&self, bytes: impl Read + 'static) -> Box<dyn Read> {
        let mut builder = DecodeReaderBytesBuilder::new();
        Box::new(builder.encoding(self.encoding).utf8_passthru(true).build(bytes))
    }
}

fn by_label(label: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    let known = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    (known(label).or_else(|| known(&label.replace(['-', '_'], ""))))
        .ok_or("name an encoding such as utf-8, latin1, windows-1251 or shift_jis")
}
