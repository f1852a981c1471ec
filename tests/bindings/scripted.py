"""Agents in each real Python framework, behind one interface, whose model follows a script."""

import asyncio
import json

import agents
import ep_sdk.langchain
import ep_sdk.openai_agents
import ep_sdk.pydantic_ai
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import FunctionModel

agents.set_tracing_disabled(True)


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


class Conversation:
    """One conversation. `start` and `resume` return what the model was told, or `None` if paused.

    A call is `(name, arguments, id)`. `saved` is the state of the last pause. Each step builds a
    new agent, as a process does after a restart. With `whole`, all of `tools` are guarded at once.
    """

    def __init__(self, ep, tools, whole=False, **options):
        self.ep, self.tools, self.whole, self.options = ep, tools, whole, options
        self.history, self.saved, self.prompt = [], None, "go"


class LangChain(Conversation):
    as_tool, adapter = staticmethod(tool), ep_sdk.langchain

    def start(self, *calls):
        self.saver = getattr(self, "saver", InMemorySaver())
        reply = AIMessage("", tool_calls=[{"name": n, "args": a, "id": i} for n, a, i in calls])
        return self._run(
            [reply], {"messages": self.prompt}, {"configurable": {"thread_id": str(id(self))}}
        )

    def resume(self):
        config, ids = self.saved
        return self._run([], Command(resume=dict.fromkeys(ids, True)), config)

    def _run(self, replies, given, config):
        middleware = [self.adapter.middleware(self.ep, **self.options)] if self.whole else []
        model = Scripted(messages=iter([*replies, "done"]))
        agent = create_agent(model, self.tools, middleware=middleware, checkpointer=self.saver)
        state = asyncio.run(agent.ainvoke(given, config))
        if interrupts := state.get("__interrupt__"):
            self.saved = agent.get_state(config).config, [each.id for each in interrupts]
            return None
        messages = state["messages"]
        last = max(i for i, each in enumerate(messages) if getattr(each, "tool_calls", None))
        self.told = [each for each in messages[last:] if isinstance(each, ToolMessage)]
        return [each.text for each in self.told]


class OpenAiAgents(Conversation):
    as_tool, adapter = staticmethod(agents.function_tool), ep_sdk.openai_agents

    def start(self, *calls):
        agent = self._agent([[function_call(n, a, call_id=i) for n, a, i in calls]])
        self.count = len(calls)
        return asyncio.run(
            self._run(agent, [*self.history, {"role": "user", "content": self.prompt}])
        )

    def resume(self):
        async def restore_and_run(agent):
            state = await agents.RunState.from_string(agent, self.saved)
            return await self._run(agent, await self.adapter.resumed(self.ep, state))

        return asyncio.run(restore_and_run(self._agent([])))

    def _agent(self, replies):
        model = ScriptedModel([*replies, [assistant_message("done")]])
        agent = agents.Agent("support", model=model, tools=self.tools)
        return self.adapter.guard_agent(self.ep, agent, **self.options) if self.whole else agent

    async def _run(self, agent, given):
        result = await agents.Runner.run(agent, given)
        if result.interruptions:
            self.saved = result.to_state().to_string()
            return None
        self.history = result.to_input_list()
        return [item["output"] for item in self.history if "output" in item][-self.count :]


class PydanticAi(Conversation):
    as_tool, adapter = staticmethod(pydantic_ai.Tool), ep_sdk.pydantic_ai

    def start(self, *calls):
        reply = ModelResponse([ToolCallPart(n, json.dumps(a), i) for n, a, i in calls])
        self.count = len(calls)
        return self._run([reply], self.prompt, message_history=self.history)

    def resume(self, answer=True, prompt=None):
        messages, ids = self.saved
        results = pydantic_ai.DeferredToolResults(approvals=dict.fromkeys(ids, answer))
        history = ModelMessagesTypeAdapter.validate_json(messages)
        return self._run([], prompt, message_history=history, deferred_tool_results=results)

    def _run(self, replies, prompt, **options):
        script = iter([*replies, ModelResponse([TextPart("done")])])
        agent = pydantic_ai.Agent(
            FunctionModel(lambda *_: next(script)),
            tools=self.tools,
            output_type=[str, pydantic_ai.DeferredToolRequests],
            capabilities=[self.adapter.guard_tools(self.ep, **self.options)] if self.whole else [],
        )
        result = asyncio.run(agent.run(prompt, **options))
        if isinstance(result.output, pydantic_ai.DeferredToolRequests):
            ids = [call.tool_call_id for call in result.output.approvals]
            self.saved, self.metadata = (result.all_messages_json(), ids), result.output.metadata
            return None
        self.history = result.all_messages()
        parts = [part for message in self.history for part in message.parts]
        self.told = [part for part in parts if isinstance(part, ToolReturnPart)][-self.count :]
        return [part.content for part in self.told]


CONVERSATIONS = [LangChain, OpenAiAgents, PydanticAi]
