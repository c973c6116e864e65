"""Octavia's API and worker."""

import faulthandler
import threading

from octavia.api import app
from octavia.controller.queue.v2 import consumer
from octavia.db import api as sessions
from octavia.db import repositories
from octavia.network.drivers.noop_driver import driver as noop
from oslo_config import cfg

from services import arguments, database, server, vip_driver


def break_balancer(balancer_id):
    """Sets ERROR, which no call of the API can."""
    session, balancers = sessions.get_session(), repositories.LoadBalancerRepository()
    if not balancers.get(session, id=balancer_id, show_deleted=False):
        raise LookupError(f"there is no balancer {balancer_id}")
    balancers.update(session, balancer_id, provisioning_status="ERROR")
    return ""


def watched(environ, start_response):
    """Logs every thread's stack if a request hangs, which happens rarely and for no known reason."""
    timer = threading.Timer(20, faulthandler.dump_traceback)
    timer.start()
    try:
        return api(environ, start_response)
    finally:
        timer.cancel()


database.economize()
noop.NoopNetworkDriver = vip_driver.VIPDriver  # The entry point network_noop_driver leads here.
api = app.setup_app(argv=arguments("octavia"))
consumer.ConsumerService(0, cfg.CONF).run()
server.serve("load-balancer", watched, **{"break": break_balancer})
