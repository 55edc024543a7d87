"""Writes each storage.* event into its node's history."""

from ironic_vif.conductor.events import EventHandler
from ironic_vif.model import errors
from ironic_vif.model.states import Action


class StorageEvents(EventHandler):
    def validate(self, event):
        if not isinstance(event.get("node"), str):
            raise errors.Invalid("A storage event needs node, as a string.")

    def handle(self, context, events):
        for event in events:

            def note(task, name=event["event"]):
                task.note(Action.EVENT, reason=name)

            context.change_node(event["node"], note)
