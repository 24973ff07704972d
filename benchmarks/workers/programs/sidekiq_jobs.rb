# `sidekiq -r` loads the job from here. Run by itself, this adds the jobs in its argument, which is JSON.
require "json"
require "sidekiq"
require "socket"

module FromThePodsAddress
  def connect_nonblock(*, **)
    bind(Addrinfo.tcp(ENV["POD_IP"], 0)) if ENV["POD_IP"] && local_address.ip_port.zero?
    super
  end
end
Socket.prepend(FromThePodsAddress)

def record(event, job = "-")
  File.write(ENV["LEDGER"], "#{event} #{job} #{ENV["POD_NAME"]} #{Time.now.to_f}\n", mode: "a")
end

class Work
  include Sidekiq::Worker

  def perform(name, seconds, gate)
    record("started", name)
    sleep(seconds)
    sleep(0.05) while gate && !File.exist?(gate)
    record("finished", name)
  end
end

Sidekiq.configure_server { |config| config.on(:startup) { record("up") } }

if __FILE__ == $PROGRAM_NAME
  JSON.parse(ARGV[0]).each do |job|
    sleep([job["at"] - Time.now.to_f, 0].max)
    queue = job["urgent"] ? "high" : "default"
    Work.set(queue: queue).perform_in(job["delay"], *job.values_at("name", "seconds", "gate"))
  end
end
