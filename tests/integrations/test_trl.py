import pytest
from datasets import Dataset
from samples import LEAST_REWARD_FOR_PLAYING, turns
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer

from chessbench_client import BenchmarkFault
from chessbench_trl import PROMPT, engine_reward


def tokenizer_of(texts):
    """It has one token for each line of these texts, which keeps a training step small."""
    lines = {line for text in texts for line in text.splitlines(keepends=True)}
    words = {word: number for number, word in enumerate(["<end>", *sorted(lines)])}
    tokenizer = Tokenizer(models.WordLevel(words, "<end>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split("\n", "merged_with_previous")
    tokenizer.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>", pad_token="<end>")


def test_a_step_of_grpo_rewards_the_sample_and_not_a_failed_build(tmp_path):
    source = turns("mailbox")[0][0][1]["content"]
    replies = [f"Here it is.\n```cpp\n{source}\n```\n", "```cpp\nint main( {\n```\n"]
    tokenizer = tokenizer_of([PROMPT, *replies])

    def rollout(prompts, trainer):
        tokens = tokenizer(replies)["input_ids"]
        logprobs = [[0.0] * len(reply) for reply in tokens]
        prompt_ids = tokenizer(prompts)["input_ids"]
        return {"prompt_ids": prompt_ids, "completion_ids": tokens, "logprobs": logprobs}

    size = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=1, **size)
    LlamaForCausalLM(config).save_pretrained(tmp_path / "model")
    trainer = GRPOTrainer(
        model=str(tmp_path / "model"),
        processing_class=tokenizer,
        reward_funcs=engine_reward,
        rollout_func=rollout,
        train_dataset=Dataset.from_dict({"prompt": [PROMPT]}),
        args=GRPOConfig(
            str(tmp_path / "out"),
            max_steps=1,
            logging_steps=1,
            num_generations=2,
            per_device_train_batch_size=2,
            use_cpu=True,
            bf16=False,
            report_to="none",
            save_strategy="no",
        ),
    )
    trainer.train()
    logged = trainer.state.log_history[0]
    mean, spread = (logged[f"rewards/engine_reward/{figure}"] for figure in ("mean", "std"))
    assert 2 * mean > LEAST_REWARD_FOR_PLAYING
    assert spread == pytest.approx(mean * 2**0.5, rel=1e-3), "the other reward is 0"


def test_a_reply_without_code_gets_0():
    assert engine_reward(["No.", [{"role": "assistant", "content": "No."}]]) == [0, 0]


def test_a_fault_of_ours_is_an_error(monkeypatch):
    monkeypatch.setenv("CHESSBENCH_STOCKFISH", "/nonexistent")
    with pytest.raises(BenchmarkFault, match="Stockfish was not found"):
        engine_reward(["No."])
