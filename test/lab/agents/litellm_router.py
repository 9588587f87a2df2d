import asyncio
import os

import litellm
import yaml
from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

# Without this, LiteLLM writes each call over the span of the run.
os.environ["USE_OTEL_LITELLM_REQUEST_SPAN"] = "true"
litellm.callbacks = ["otel"]

with open("config.yaml") as file:
    config = yaml.safe_load(file)
router = litellm.Router(model_list=config["model_list"], **config["router_settings"])


async def answer(question):
    with trace.get_tracer("agent").start_as_current_span("answer"):
        reply = await router.acompletion(model="large", messages=[{"role": "user", "content": question}])
        return reply.choices[0].message.content


async def finish():
    """Call this before the program ends, since LiteLLM makes its spans in the background."""
    await asyncio.sleep(0.1)
    await GLOBAL_LOGGING_WORKER.flush()
