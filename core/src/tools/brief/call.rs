//! A call of `map_brief`: which map and ticket it means, read afresh.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Error,
    env::Harvests,
    model::{MapId, TicketId},
    tools::{
        desk::Desk,
        reply::{Reply, parse},
    },
    tracker::{self, github::Link},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    map: Option<Value>,
    ticket: Option<Value>,
}

pub(in crate::tools) fn answer(desk: &Desk, harvests: &Harvests, arguments: &Value) -> Reply {
    let Request { map, ticket } = parse(arguments)?;
    // Models write 7, "7" and "#07" alike.
    let word = |given: Option<Value>| {
        let text = given.map(|given| given.as_str().map_or_else(|| given.to_string(), str::to_owned))?;
        let text = text.trim().trim_start_matches('#');
        (!text.is_empty())
            .then(|| text.parse::<u64>().map_or_else(|_| text.to_owned(), |number| number.to_string()))
    };
    let (subject, asked) = (&desk.grant.subject, word(map).map(MapId));
    let is_own = asked.is_none() || asked == subject.map;
    let ticket = word(ticket).map(TicketId).or(subject.ticket.clone().filter(|_| is_own));
    let (store, only) = (&desk.store, asked.or(subject.map.clone()));
    let link = Link { api: desk.grant.github_api.clone(), ..Link::default() };
    let snapshot = tracker::read_once_with(&subject.folder, store, harvests, only.as_ref(), link.clone())?;
    let map = match (snapshot.maps.as_slice(), snapshot.failures.first()) {
        ([map], _) => map,
        ([], Some(failure)) => return Err(Error::from(failure.clone()).into()),
        ([], None) => return Err("This folder has no map.".to_owned().into()),
        (maps, _) => {
            let names: Vec<_> = maps.iter().map(|map| format!("{:?} ({})", map.id.0, map.title)).collect();
            return Err(
                format!("This folder has several maps. Give map as one of: {}.", names.join(", ")).into()
            );
        }
    };
    let find = |id: TicketId| {
        let by_place = || map.tickets.iter().find(|ticket| ticket.source.as_str() == id.0);
        let missing = || format!("The map has no ticket {id}. Leave ticket out to list the open ones.");
        map.ticket(&id).or_else(by_place).ok_or_else(missing)
    };
    let ticket = ticket.map(find).transpose()?;
    let comments =
        |issues: Vec<_>| tracker::read_comments(&subject.folder, store, harvests, &link, issues.into_iter());
    Ok(super::brief(map, ticket, comments).into())
}
