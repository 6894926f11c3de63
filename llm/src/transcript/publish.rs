//! A transcript as others may see it.

use serde_json::Value;

use super::Ending::{ContextFull, Refused, VendorFault};
use super::{Event, Transcript};
use crate::BaseUrl;

impl Transcript {
    /// The transcript without the address of any private server. Of a failed request only the kind
    /// and the status are left, since a server's words can name hosts in any form, and those behind
    /// a proxy too. All that the model read and wrote stays.
    pub fn published(mut self) -> Transcript {
        let (mut last_fault, mut last_stop) = (None, None);
        for entry in &mut self.entries {
            let fault = last_fault.take();
            match &mut entry.event {
                Event::Start { settings, .. } | Event::Resume { settings } => {
                    let address = settings.base_url.as_ref().map(BaseUrl::to_string);
                    settings.base_url = address.and_then(|it| BaseUrl::published(&it).parse().ok());
                }
                Event::Failure { attempt, .. } => {
                    attempt.fault.message.clear();
                    attempt.raw = Value::Null;
                    last_fault = Some(attempt.fault.to_string());
                }
                Event::Turn { reply, .. } => last_stop = Some(reply.vendor_stop.clone()),
                Event::End { ending: VendorFault | ContextFull | Refused, detail } => {
                    if *detail != last_stop {
                        *detail = fault;
                    }
                }
                Event::End { .. }
                | Event::Part { .. }
                | Event::Price { .. }
                | Event::Result { .. }
                | Event::Notice { .. }
                | Event::Warning { .. } => {}
            }
        }
        self
    }
}
