//! The one kind of agent: it takes a request, works with its tools, and gives a typed result.

use std::fs;

use llm::{
    Client, Ending, Event, Journal, Progress, Task, ToolCall, ToolFault, ToolResult, Tools,
    Transcript,
};
use referee::Board;
use sandbox::Python;
use serde_json::Value;
use shakmaty::Position;

use crate::{
    Archive, Error, Lineup, Memory, Models, Request, Series, Sitting,
    forms::{self, Form, text},
    memory::Mind,
    team::{Role, Tool},
};

/// What the team has in common while it works on one move.
pub(crate) struct Table<'a> {
    pub archive: &'a Archive,
    pub series: &'a Series,
    pub sitting: &'a Sitting<'a>,
    pub python: Option<&'a Python>,
    pub lineup: &'a Lineup,
    pub models: &'a Models,
    /// What its agents' names begin with.
    pub prefix: &'static str,
    pub game: u32,
    pub ply: u32,
    pub board: &'a Board,
}

/// How a request ended.
pub(crate) struct Answered {
    pub result: Option<Value>,
    /// The latest of its illegal moves, and how many there were.
    pub illegal: (String, u32),
    pub ending: Ending,
    /// Whether its last reply stopped at the cap on tokens.
    pub was_cut: bool,
}

impl Table<'_> {
    /// The calls of a move that helpers may use. The rest are the chess agent's, so that it can
    /// always make each of its tries.
    fn helpers_calls(&self) -> u32 {
        let caps = self.series.config.caps;
        caps.calls_per_move.saturating_sub(caps.illegal_retries + 2)
    }

    fn used(&self) -> Result<(Option<f64>, u32), Error> {
        self.archive.used(self.series, self.game, self.ply)
    }

    /// Has an agent answer a request. `path` names the conversation, and is the same when it is resumed.
    pub async fn ask(
        &self,
        role: Role,
        request: &str,
        path: &str,
        depth: u32,
    ) -> Result<Answered, Error> {
        let agent = format!("{}{role}", self.prefix);
        let mind = Mind { archive: self.archive, series: self.series, agent: &agent };
        let tools = self.lineup.team.tools(role);
        let mut parts = vec![("Your latest requests and results", mind.history()?)];
        if self.lineup.memory == Memory::Insightful {
            self.reflect(role, request, path, depth).await?;
            parts.push(("What you have learnt", mind.insights(request)?));
        }
        if tools.contains(&Tool::RunScript) {
            let names: Vec<_> = mind.scripts()?.into_keys().collect();
            parts.push(("Your scripts", (!names.is_empty()).then(|| names.join(", "))));
        }
        parts.push(("The request", Some(request.to_owned())));
        let client = if role == Role::Research { self.models.small() } else { &self.models.main };
        let desk = Desk::new(self, mind, role.result(), tools, (path, depth));
        desk.work(client, role.prompt(), sections(parts), request).await
    }

    /// Has an agent draw an insight from what it has done since its last one, now that things stand so.
    pub async fn reflect(
        &self,
        role: Role,
        situation: &str,
        path: &str,
        depth: u32,
    ) -> Result<(), Error> {
        let (agent, path) = (format!("{}{role}", self.prefix), format!("{path}-reflection"));
        let mind = Mind { archive: self.archive, series: self.series, agent: &agent };
        let Some(done) = mind.unreflected()? else { return Ok(()) };
        let system = format!(
            "You are looking back on your own work, in order to do it better. Your brief was: {}\n\nBe honest \
             about mistakes, and draw a lesson that will hold in other situations. Call record_insight.",
            role.prompt()
        );
        let user = sections(vec![
            ("What you did", Some(done)),
            ("How things stand now", Some(situation.to_owned())),
        ]);
        let desk = Desk::new(self, mind, &forms::INSIGHT, &[], (&path, depth));
        desk.work(self.models.small(), &system, user, situation).await.map(drop)
    }
}

fn sections(parts: Vec<(&str, Option<String>)>) -> String {
    let parts =
        parts.into_iter().filter_map(|(heading, text)| Some(format!("# {heading}\n\n{}", text?)));
    parts.collect::<Vec<_>>().join("\n\n")
}

/// One conversation of one agent, and the tools at its hand.
struct Desk<'a> {
    table: &'a Table<'a>,
    mind: Mind<'a>,
    closing: &'static Form,
    tools: &'static [Tool],
    path: &'a str,
    depth: u32,
    /// The request's id in the archive.
    id: i64,
    /// How many requests it has made of others.
    delegated: u32,
    illegal: (String, u32),
    /// Why the whole game must pause.
    pause: Option<Error>,
}

impl<'a> Desk<'a> {
    fn new(
        table: &'a Table,
        mind: Mind<'a>,
        closing: &'static Form,
        tools: &'static [Tool],
        (path, depth): (&'a str, u32),
    ) -> Desk<'a> {
        Desk {
            table,
            mind,
            closing,
            tools,
            path,
            depth,
            id: 0,
            delegated: 0,
            illegal: Default::default(),
            pause: None,
        }
    }

    fn is_playing(&self) -> bool {
        self.closing.name == forms::MAKE_MOVE.name
    }

    fn is_reflecting(&self) -> bool {
        self.closing.name == forms::INSIGHT.name
    }

    async fn work(
        mut self,
        client: &Client,
        system: &str,
        user: String,
        request: &str,
    ) -> Result<Answered, Error> {
        let Table { archive, series, sitting, game, ply, .. } = *self.table;
        let file = archive.journal(series, self.path);
        let folder = file.parent().expect("a journal lies in its series' folder");
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let mut journal = Journal::open(&file)?;
        self.id = archive.begin(series, &self.as_request(request, game, ply))?;
        self.take_up(journal.transcript())?;

        let schemas = self
            .tools
            .iter()
            .map(|tool| tool.form())
            .chain([self.closing])
            .map(Form::schema)
            .collect();
        let turns = if self.is_reflecting() { 2 } else { series.config.caps.calls_per_move };
        // A conversation that is resumed keeps the prompt that it began with.
        let mut task = match journal.transcript().entries().first().map(|entry| &entry.event) {
            Some(Event::Start { system, user, tools, .. }) => {
                Task::new(system, user, tools.clone(), turns)
            }
            _ => Task::new(system, user, schemas, turns),
        };
        task.closing_tool = Some(self.closing.name.to_owned());
        let id = self.id;
        // A count that fails here is made up for when the conversation is settled.
        let count = |event: Progress| match event {
            Progress::Replied { reply, .. } => _ = archive.count_call(id, reply.cost_usd),
            Progress::Retrying { wait, fault, .. } => {
                (sitting.note)(&format!("{fault}; trying again in {:.0} s", wait.as_secs_f64()));
            }
            _ => {}
        };
        let (is_playing, ended_before) =
            (self.is_playing(), journal.transcript().ending().map(|(it, _)| it));
        let outcome = llm::run(client, &task, &mut self, &mut journal, count).await;
        let result = self.take_up(journal.transcript())?;
        self.pause.map_or(Ok(()), Err)?;
        if matches!(outcome.ending, Ending::VendorFault | Ending::OurFault) {
            return Err(Error::paused(outcome.detail.unwrap_or_default()));
        }
        // It may be the vendor's filter that refuses, and that must not lose a game.
        if is_playing && outcome.ending == Ending::Refused && ended_before != Some(Ending::Refused)
        {
            let reason = outcome.detail.unwrap_or_default();
            return Err(Error::paused(format_args!("the provider refused to answer ({reason})")));
        }
        let was_cut =
            journal.transcript().replies().last().is_some_and(|it| it.stop == llm::Stop::Cut);
        Ok(Answered { result, illegal: self.illegal, ending: outcome.ending, was_cut })
    }

    fn as_request(&self, request: &str, game: u32, ply: u32) -> Request {
        let (path, agent, request) =
            (self.path.to_owned(), self.mind.agent.to_owned(), request.to_owned());
        let (is_reflection, depth) = (self.is_reflecting(), self.depth);
        Request {
            id: 0,
            path,
            game,
            ply,
            agent,
            is_reflection,
            depth,
            request,
            result: None,
            calls: 0,
            illegal: 0,
            cost_usd: None,
        }
    }

    /// Learns from its conversation how far it has got, notes that in the archive, and returns any result.
    fn take_up(&mut self, transcript: &Transcript) -> Result<Option<Value>, Error> {
        let mut result = None;
        (self.delegated, self.illegal) = Default::default();
        for (call, answer) in transcript.results() {
            match (call.name == self.closing.name, &answer.attachment) {
                (true, Some(tried)) if answer.is_error => {
                    self.illegal = (text(tried, "move").to_owned(), self.illegal.1 + 1)
                }
                (true, form) => result.clone_from(form),
                (false, asked) => self.delegated += u32::from(asked.is_some()),
            }
        }
        if let Some(insight) = result.as_ref().filter(|_| self.is_reflecting()) {
            self.mind.index(self.id, insight)?;
        }
        self.table.archive.settle(
            self.id,
            &transcript.totals(),
            self.illegal.1,
            result.as_ref(),
        )?;
        Ok(result)
    }

    fn is_out_of_tries(&self) -> bool {
        self.illegal.1 > self.table.series.config.caps.illegal_retries
    }

    /// Takes its result. The form goes with the answer into the journal, even that of an illegal move.
    fn close(&mut self, mut form: Value) -> ToolResult {
        if self.is_out_of_tries() {
            return ToolResult::error("You have had all your tries.");
        }
        if self.is_playing() && form["resign"] != true {
            let (board, named) = (self.table.board, text(&form, "move").to_owned());
            let Some(legal) = board.read_move(named.trim()) else {
                self.illegal = (named, self.illegal.1 + 1);
                return ToolResult::error(explain(board, &self.illegal.0)).with_attachment(form);
            };
            form["move"] = legal.into();
        }
        ToolResult::ok("Done.").with_attachment(form)
    }

    async fn use_tool(&mut self, tool: Tool, form: Value) -> Result<ToolResult, Error> {
        let Table { archive, series, python, .. } = *self.table;
        if self.table.used()?.1 >= self.table.helpers_calls() {
            return Ok(ToolResult::error(format!(
                "The calls for this move are used up. Call {} now.",
                self.closing.name
            )));
        }
        let library =
            || series.config.library.as_ref().expect("a team that researches has a library");
        let field = |name| text(&form, name);
        match tool {
            Tool::Ask(role) => self.delegate(role, &form).await,
            Tool::Search => library().search(archive, series, field("query")).await,
            Tool::ReadPage => library().read(archive, series, field("address")).await,
            Tool::WriteScript => self.mind.write_script(self.id, field("name"), field("code")),
            Tool::ReadScript => self.mind.read_script(field("name")),
            Tool::RunScript => self.mind.run_script(
                python.expect("a team that scripts has Python"),
                field("name"),
                field("input"),
            ),
        }
    }

    async fn delegate(&mut self, role: Role, form: &Value) -> Result<ToolResult, Error> {
        if self.depth >= self.table.series.config.caps.depth {
            return Ok(ToolResult::error(
                "The request cannot be passed on any further. Answer it yourself.",
            ));
        }
        self.delegated += 1;
        let path = format!("{}-{role}{}", self.path, self.delegated);
        let answered =
            Box::pin(self.table.ask(role, &format!("{form:#}"), &path, self.depth + 1)).await?;
        let result = match answered.result {
            Some(result) => ToolResult::ok(format!("{result:#}")),
            None => ToolResult::error(
                "Your colleague was stopped before reporting. Go on without them.",
            ),
        };
        Ok(result.with_attachment(path.into()))
    }

    /// Whether it may make another call. An error pauses the game.
    fn has_calls_left(&self) -> Result<bool, Error> {
        let ((cost, calls), sitting) = (self.table.used()?, self.table.sitting);
        let most = if self.is_playing() {
            self.table.series.config.caps.calls_per_move
        } else {
            self.table.helpers_calls()
        };
        match (sitting.max_cost, cost) {
            _ if calls >= most || self.is_out_of_tries() => Ok(false),
            (Some(_), None) => {
                Err(Error::paused("the cost of a call is unknown, so --max-cost cannot be kept"))
            }
            (Some(limit), Some(cost)) if cost >= limit => Err(Error::paused(format_args!(
                "${cost:.4} is spent, and --max-cost is ${limit}, so raise that"
            ))),
            _ => Ok(true),
        }
    }
}

impl Tools for Desk<'_> {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        let tool = self.tools.iter().copied().find(|tool| tool.form().name == call.name);
        let Some(form) =
            tool.map(Tool::form).or((call.name == self.closing.name).then_some(self.closing))
        else {
            return Ok(ToolResult::error(format!("You have no tool named `{:.100}`.", call.name)));
        };
        match (form.fill(&call.arguments), tool) {
            (Err(problem), _) => Ok(ToolResult::error(problem)),
            (Ok(form), None) => Ok(self.close(form)),
            (Ok(form), Some(tool)) => self.use_tool(tool, form).await.map_err(|error| {
                let words = error.to_string();
                self.pause = Some(if matches!(error, Error::Paused(_)) {
                    error
                } else {
                    Error::paused(error)
                });
                words.into()
            }),
        }
    }

    fn may_go_on(&mut self) -> Result<(), String> {
        match self.has_calls_left() {
            Ok(true) => Ok(()),
            Ok(false) => Err("the calls or the tries for this move are used up".to_owned()),
            Err(error) => Err(self.pause.insert(error).to_string()),
        }
    }
}

/// Why a move is not legal, and which are.
fn explain(board: &Board, named: &str) -> String {
    let (chess, square) =
        (board.position(), named.get(..2).and_then(|it| it.parse::<shakmaty::Square>().ok()));
    let reason = match square
        .filter(|_| named.len() >= 4)
        .map(|square| (square, chess.board().piece_at(square)))
    {
        None => "it does not name two squares".to_owned(),
        Some((square, None)) => format!("there is no piece on {square}"),
        Some((square, Some(piece))) if piece.color != chess.turn() => {
            format!("the piece on {square} is your opponent's")
        }
        Some(_) if chess.is_check() => "you are in check, and it is no way out".to_owned(),
        Some((square, _)) => {
            format!("the piece on {square} cannot go there, or would leave your king in check")
        }
    };
    format!(
        "`{named:.40}` is not legal: {reason}. The legal moves are: {}",
        board.legal_moves().join(" ")
    )
}
