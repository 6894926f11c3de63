//! The one kind of agent: it takes a request, works with its tools, and gives a typed result.

use std::fs;

use llm::{
    Client, Ending, Event, Journal, Progress, Task, ToolCall, ToolFault, ToolResult, Tools,
    Transcript,
};
use referee::Board;
use serde_json::Value;
use shakmaty::Position;

use crate::{
    Error,
    archive::NewRequest,
    forms::{self, Form, text},
    memory::Mind,
    table::Table,
    team::{Role, Tool},
};

/// How a request ended.
pub(crate) struct Answered {
    pub result: Option<Value>,
    /// The latest of its illegal moves, and how many there were.
    pub illegal: (String, u32),
    pub ending: Ending,
    /// Whether its last reply stopped at the cap on tokens.
    pub was_cut: bool,
}

/// One conversation of one agent, and the tools at its hand.
pub(crate) struct Desk<'a> {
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
    pub fn new(
        table: &'a Table,
        mind: Mind<'a>,
        closing: &'static Form,
        tools: &'static [Tool],
        path: &'a str,
        depth: u32,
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

    pub async fn work(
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
        let (path, agent, depth) = (self.path, self.mind.agent, self.depth);
        let is_reflection = self.is_reflecting();
        self.id = archive
            .begin(series, NewRequest { path, game, ply, agent, is_reflection, depth, request })?;
        self.take_up(journal.transcript())?;

        let task = self.task(system, user, journal.transcript());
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

    /// A conversation that is resumed keeps the prompt and the tools that it began with.
    fn task(&self, system: &str, user: String, transcript: &Transcript) -> Task {
        let calls = self.table.series.config.caps.calls_per_move;
        let max_turns = Some(if self.is_reflecting() { 2 } else { calls });
        let budget = llm::Budget { max_turns, max_cost_usd: None };
        let forms = self.tools.iter().map(|tool| tool.form()).chain([self.closing]);
        let mut task = match transcript.entries().first().map(|entry| &entry.event) {
            Some(Event::Start { system, user, tools, .. }) => {
                Task::new(system, user, tools.clone(), budget)
            }
            _ => Task::new(system, &user, forms.map(Form::schema).collect(), budget),
        };
        task.closing_tool = Some(self.closing.name.to_owned());
        task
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
