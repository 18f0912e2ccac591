from benchmarks.crashes import Trial


def test_a_killed_server_loses_doubles_and_half_tags_nothing(tmp_path):
    trial = Trial(tmp_path, seed=1, rows_a_file=600)
    trial.run(kills=2)
    assert trial.faults == []
    assert len(trial.rows) > 600
