"""Print a SAM template as CloudFormation will see it. Some faults show only there, such as clashing logical ids."""

import json
import sys
from pathlib import Path

import boto3
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

template = yaml_parse(Path(sys.argv[1]).read_text())
for resource in template["Resources"].values():
    for name in resource.get("Properties", {}).keys() & {"CodeUri", "ContentUri"}:
        resource["Properties"][name] = "s3://bucket/code.zip"  # as `sam deploy` would
session = boto3.Session(region_name="us-east-1")
json.dump(Translator({}, Parser(), boto_session=session).translate(template, {}), sys.stdout, indent=1)
