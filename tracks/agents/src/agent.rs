//! The one kind of agent. It takes a request, works with its tools, and gives a typed result. One of
//! those tools asks another agent, so [`ask`] is recursive.

use std::fs;

use llm::{
    Budget, Client, Ending, Event, Exhausted, Journal, Progress, Spent, Task, ToolCall, ToolFault,
    ToolResult, Tools, Transcript,
};
use referee::Board;
use serde_json::Value;

use crate::{
    Error, Memory, Request,
    context::{SeriesContext, TeamContext},
    memory::AgentMemory,
    prompts,
    team::{Role, Tool},
    tool_specs::{self, ToolSpec, text},
};

const REFLECTION_TURNS: u32 = 2;

/// One request to one agent of a team.
#[derive(Clone, Copy)]
pub(crate) struct Assignment<'a> {
    team: TeamContext<'a>,
    board: &'a Board,
    role: Role,
    request: &'a str,
    /// Names the conversation, and is the same when that is resumed.
    path: &'a str,
    /// What the paths of all the conversations for this move begin with. They share one budget of calls.
    root: &'a str,
    /// How many times the request was passed on to get here.
    depth: u32,
}

pub(crate) struct Outcome {
    pub result: Option<Value>,
    pub illegal_moves: Vec<String>,
    pub ending: Ending,
    /// Whether its last reply stopped at the cap on tokens.
    pub was_cut: bool,
}

impl<'a> Assignment<'a> {
    /// A request to the chess agent, which begins the team's work on a position.
    pub fn new(team: TeamContext<'a>, board: &'a Board, request: &'a str, path: &'a str) -> Self {
        Assignment { team, board, role: Role::Chess, request, path, root: path, depth: 0 }
    }

    pub async fn ask(self) -> Result<Outcome, Error> {
        let Assignment { team, role, request, .. } = self;
        if team.lineup.memory == Memory::Insightful {
            self.reflect().await?;
        }
        let agent = Agent::new(self, role.result(), team.lineup.team.tools(role));
        let user = prompts::with_memory(request, &agent.memory, team.lineup, role)?;
        let client = if role == Role::Research { &team.clients.helper } else { &team.clients.main };
        agent.run(client, role.prompt(), &user).await
    }

    /// Has the agent draw an insight from what it has done since its last one. The request describes
    /// how things stand now.
    pub async fn reflect(self) -> Result<(), Error> {
        let path = &format!("{}-reflection", self.path);
        let agent = Agent::new(Assignment { path, ..self }, &tool_specs::INSIGHT, &[]);
        let Some(done) = agent.memory.unreflected()? else { return Ok(()) };
        let (system, user) = prompts::reflection(self.role, done, self.request);
        agent.run(&self.team.clients.helper, &system, &user).await.map(drop)
    }
}

/// An agent during one conversation.
struct Agent<'a> {
    assignment: Assignment<'a>,
    memory: AgentMemory<'a>,
    /// The tool with which it gives its result.
    closing: &'static ToolSpec,
    tools: &'static [Tool],
    /// The request's id in the archive.
    id: i64,
    /// How many requests it has made of others.
    delegated: u32,
    illegal_moves: Vec<String>,
    /// Why the whole game must pause.
    pause: Option<Error>,
}

impl<'a> Agent<'a> {
    fn new(assignment: Assignment<'a>, closing: &'static ToolSpec, tools: &'static [Tool]) -> Self {
        let SeriesContext { archive, series, .. } = assignment.team.shared;
        let agent = format!("{}{}", assignment.team.prefix, assignment.role);
        let memory = AgentMemory { archive, series, agent };
        let (id, delegated, illegal_moves, pause) = Default::default();
        Agent { assignment, memory, closing, tools, id, delegated, illegal_moves, pause }
    }

    fn is_playing(&self) -> bool {
        self.closing.name == tool_specs::MAKE_MOVE.name
    }

    fn is_reflecting(&self) -> bool {
        self.closing.name == tool_specs::INSIGHT.name
    }

    async fn run(mut self, client: &Client, system: &str, user: &str) -> Result<Outcome, Error> {
        let Assignment { team, board, request, path, depth, .. } = self.assignment;
        let SeriesContext { archive, series, note, .. } = team.shared;
        let file = archive.journal(series, path);
        let folder = file.parent().expect("a journal lies in its series' folder");
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let mut journal = Journal::open(&file)?;
        let new = Request {
            path: path.to_owned(),
            game: team.game,
            ply: board.plies() + 1,
            agent: self.memory.agent.clone(),
            is_reflection: self.is_reflecting(),
            depth,
            request: request.to_owned(),
            ..Request::default()
        };
        let id = archive.add_request(series, new)?;
        self.id = id;
        self.sync_with(journal.transcript())?;

        let task = self.task(system, user, journal.transcript());
        let progress = |event: Progress| match event {
            // If this fails, `sync_with` corrects the count when the conversation ends.
            Progress::Replied { spent, .. } => _ = archive.update_spent(id, spent),
            Progress::Retrying { wait, fault, .. } => {
                note(&format!("{fault}; trying again in {:.0} s", wait.as_secs_f64()));
            }
            _ => {}
        };
        let was_refused = matches!(journal.transcript().ending(), Some((Ending::Refused, _)));
        let llm::Outcome { ending, detail, .. } =
            llm::run(client, &task, &mut self, &mut journal, progress).await;
        let (result, detail) = (self.sync_with(journal.transcript())?, detail.unwrap_or_default());
        self.pause.take().map_or(Ok(()), Err)?;
        if matches!(ending, Ending::VendorFault | Ending::OurFault) {
            return Err(Error::Paused(detail));
        }
        // A refusal that came with calls has closed the conversation, so the move must begin again.
        if self.is_playing() && ending == Ending::Refused && !was_refused {
            return Err(Error::Paused(format!("the provider refused to answer ({detail})")));
        }
        let was_cut =
            journal.transcript().replies().last().is_some_and(|it| it.stop == llm::Stop::Cut);
        Ok(Outcome { result, illegal_moves: self.illegal_moves, ending, was_cut })
    }

    /// A conversation that is resumed keeps the prompt and the tools that it began with.
    fn task(&self, system: &str, user: &str, transcript: &Transcript) -> Task {
        let specs = self.tools.iter().map(|tool| tool.spec()).chain([self.closing]);
        let (system, user, tools) = match transcript.entries().first().map(|it| &it.event) {
            Some(Event::Start { system, user, tools, .. }) => (&**system, &**user, tools.clone()),
            _ => (system, user, specs.map(ToolSpec::schema).collect()),
        };
        // The budget that it shares with its team is checked in `may_go_on`.
        let calls = self.memory.series.config.caps.calls_per_move;
        let max_turns = Some(if self.is_reflecting() { REFLECTION_TURNS } else { calls });
        let budget = Budget { max_turns, max_cost_usd: None };
        let closing_tool = Some(self.closing.name.to_owned());
        Task { closing_tool, ..Task::new(system, user, tools, budget) }
    }

    /// Updates the agent and the archive from the conversation so far, and returns any result.
    fn sync_with(&mut self, transcript: &Transcript) -> Result<Option<Value>, Error> {
        let mut result = None;
        (self.delegated, self.illegal_moves) = Default::default();
        for (call, answer) in transcript.results() {
            match (call.name == self.closing.name, &answer.attachment) {
                (true, Some(tried)) if answer.is_error => {
                    self.illegal_moves.push(text(tried, "move").to_owned());
                }
                (true, arguments) => result.clone_from(arguments),
                (false, asked) => self.delegated += u32::from(asked.is_some()),
            }
        }
        if let Some(insight) = result.as_ref().filter(|_| self.is_reflecting()) {
            self.memory.index(self.id, insight)?;
        }
        let (spent, illegal) = (transcript.totals().spent(), self.illegal_moves.len() as u32);
        self.memory.archive.update_request(self.id, spent, illegal, result.as_ref())?;
        Ok(result)
    }

    /// Checks the budget of the chess agent, or that of its helpers and tools. These have fewer
    /// calls, so that the chess agent can always make each of its tries.
    fn check_budget(&self, is_chess_agent: bool) -> Result<Result<(), Exhausted>, Error> {
        let SeriesContext { archive, series, max_cost_usd, .. } = self.assignment.team.shared;
        let caps = series.config.caps;
        let reserved = if is_chess_agent { 0 } else { caps.illegal_retries + 2 };
        let max_turns = Some(caps.calls_per_move.saturating_sub(reserved));
        Ok(Budget { max_turns, max_cost_usd }.check(archive.spent(series, self.assignment.root)?))
    }

    fn is_out_of_tries(&self) -> bool {
        self.illegal_moves.len() as u32 > self.memory.series.config.caps.illegal_retries
    }

    /// Answers a call of the closing tool. Its arguments are attached for the journal, even those of
    /// an illegal move, since `sync_with` reads them from there.
    fn close(&mut self, mut arguments: Value) -> ToolResult {
        if self.is_out_of_tries() {
            return ToolResult::error("You have had all your tries.");
        }
        if self.is_playing() && arguments["resign"] != true {
            let (board, named) = (self.assignment.board, text(&arguments, "move").to_owned());
            let Some(legal) = board.read_move(named.trim()) else {
                let explanation = prompts::illegal_move(board, &named);
                self.illegal_moves.push(named);
                return ToolResult::error(explanation).with_attachment(arguments);
            };
            arguments["move"] = legal.into();
        }
        ToolResult::ok("Done.").with_attachment(arguments)
    }

    async fn use_tool(&mut self, tool: Tool, arguments: Value) -> Result<ToolResult, Error> {
        if self.check_budget(false)? == Err(Exhausted::Turns) {
            let closing = self.closing.name;
            let text = format!("The calls for this move are used up. Call {closing} now.");
            return Ok(ToolResult::error(text));
        }
        let shared = self.assignment.team.shared;
        let field = |name| text(&arguments, name);
        match tool {
            Tool::Ask(role) => self.delegate(role, &arguments).await,
            Tool::Search => shared.search(field("query")).await,
            Tool::ReadPage => shared.read_page(field("address")).await,
            Tool::WriteScript => self.memory.write_script(self.id, field("name"), field("code")),
            Tool::ReadScript => self.memory.read_script(field("name")),
            Tool::RunScript => {
                let python = shared.python.expect("a team that scripts has Python");
                self.memory.run_script(python, field("name"), field("input"))
            }
        }
    }

    async fn delegate(&mut self, role: Role, arguments: &Value) -> Result<ToolResult, Error> {
        let Assignment { path, depth, .. } = self.assignment;
        if depth >= self.memory.series.config.caps.depth {
            let text = "The request cannot be passed on any further. Answer it yourself.";
            return Ok(ToolResult::error(text));
        }
        self.delegated += 1;
        let request = &format!("{arguments:#}");
        let path = &format!("{path}-{role}{}", self.delegated);
        let assignment = Assignment { role, request, path, depth: depth + 1, ..self.assignment };
        let no_report = "Your colleague was stopped before reporting. Go on without them.";
        let result = match Box::pin(assignment.ask()).await?.result {
            Some(result) => ToolResult::ok(format!("{result:#}")),
            None => ToolResult::error(no_report),
        };
        Ok(result.with_attachment(path.as_str().into()))
    }
}

impl Tools for Agent<'_> {
    async fn call(&mut self, call: &ToolCall) -> Result<ToolResult, ToolFault> {
        let tool = self.tools.iter().copied().find(|tool| tool.spec().name == call.name);
        let closing = (call.name == self.closing.name).then_some(self.closing);
        let Some(spec) = tool.map(Tool::spec).or(closing) else {
            return Ok(ToolResult::error(format!("You have no tool named `{:.100}`.", call.name)));
        };
        match (spec.read_arguments(&call.arguments), tool) {
            (Err(problem), _) => Ok(ToolResult::error(problem)),
            (Ok(arguments), None) => Ok(self.close(arguments)),
            (Ok(arguments), Some(tool)) => self.use_tool(tool, arguments).await.map_err(|error| {
                let words = error.to_string();
                self.pause = Some(match error {
                    Error::Paused(_) | Error::OverBudget(_) => error,
                    other => Error::paused(other),
                });
                words.into()
            }),
        }
    }

    fn may_go_on(&mut self, spent: Spent) -> Result<(), String> {
        let used_up = Err("the calls or the tries for this move are used up".to_owned());
        let counted = self.memory.archive.update_spent(self.id, spent);
        let pause = match counted.and_then(|()| self.check_budget(self.is_playing())) {
            Ok(_) if self.is_out_of_tries() => return used_up,
            Ok(Ok(())) => return Ok(()),
            Ok(Err(Exhausted::Turns)) => return used_up,
            Ok(Err(limit)) => Error::OverBudget(limit),
            Err(error) => error,
        };
        Err(self.pause.insert(pause).to_string())
    }
}
