from support.conformance import require_score


def test_the_coding_sandbox_passes_the_coding_cases(project, cli, conformance):
    status, _, errors = cli("install", "ports:coding", "--yes")
    assert status == 0, errors
    require_score(conformance, "coding", 95, "--sandbox", "sandbox.toml")
