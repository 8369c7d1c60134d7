"""FreeCell and Djardin as learning environments, with action masks. Needs the `rl` extra."""

from pioche.engine.extras import needs_extra

with needs_extra("rl", "A learning environment"):
    import gymnasium

    from pioche.rl.environments import MultiAgentEnv, SingleAgentEnv
    from pioche.rl.episodes import as_bot
    from pioche.rl.freecell import FreeCellEnv, FreeCellVectorEnv

__all__ = ["FreeCellEnv", "FreeCellVectorEnv", "MultiAgentEnv", "SingleAgentEnv", "as_bot"]

gymnasium.register("pioche/Djardin-v1", entry_point="pioche.rl.environments:make_env")
gymnasium.register(
    "pioche/FreeCell-v0",
    entry_point="pioche.rl:FreeCellEnv",
    vector_entry_point="pioche.rl:FreeCellVectorEnv",
)
