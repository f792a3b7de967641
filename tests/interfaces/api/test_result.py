import json
import pickle

import pytest

from skerry import IslandSelector
from skerry.agents.run_folder import result_json
from support import planted


def test_the_result_is_indexed_as_its_file_is_and_keeps_its_attributes_when_pickled():
    table = planted()
    selector = IslandSelector("nb", evaluations=200, outer=3, verbose=0).fit(table.values, table.target)
    result = pickle.loads(pickle.dumps(selector)).result_
    assert dict(result) == json.loads(result_json(result))
    assert result["estimate"]["selected"] == result.estimate.selected
    assert result["front"][0]["features"] == list(result.front[0].features)
    assert "estimate" in result
    assert "keys" not in result
    with pytest.raises(KeyError):
        result["keys"]
