// The order between a device's streams and the host, as vector clocks.
//
// A stream's accesses are numbered by epochs, and a new epoch starts only after an event or the host has
// seen the last. Epochs are counted in tracks. A stream takes a track at its first access, and continues
// that of a stream which has gone if it is ordered after it, so that clocks do not grow with every stream.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace xpsim::simulated {

using Track = std::uint32_t;
using Epoch = std::uint64_t;

/// The work on a track up to and including an epoch.
struct Tick {
  Track track;
  Epoch epoch;
};

/// Sorted by track. What the host has waited for may be left out, because all later work follows it.
using Clock = std::vector<Tick>;

/// Raises `clock` to include `other`.
void join(Clock& clock, const Clock& other);

/// Where a stream stands. One that has done nothing stands where the host does.
struct Position {
  static constexpr Track no_track = std::numeric_limits<Track>::max();
  Track track = no_track;
  bool epoch_seen = true;
  bool retired = false;
  Clock awaited{};
};

class Timeline {
 public:
  static constexpr Track default_track = 0;

  /// Whether any stream but the default one has made an access.
  bool branched() const { return tracks_.size() > 1; }

  /// It changes whenever finished() may.
  std::uint64_t host_waits() const { return host_waits_; }

  /// Whether the host has waited for that work.
  bool finished(Tick tick) const { return tick.epoch <= tracks_[tick.track].finished; }

  /// The last epoch of a track that a stream's next access follows.
  Epoch horizon(const Position& stream, Track track) const;

  /// The tick of an access that the stream makes now.
  Tick advance(Position& stream) {
    if (stream.epoch_seen) start_epoch(stream);
    return {stream.track, tracks_[stream.track].latest};
  }

  /// All that a stream's next access would follow.
  Clock record(Position& stream);

  /// The host waits for an event, or for all of a stream's work.
  void finish(const Clock& event);
  void finish(Position& stream);

  /// The host waits for the work of all streams that have gone.
  void finish_abandoned();

  /// The stream will do no more, and gives up its track. record() still tells what it did.
  void retire(Position& stream);

 private:
  struct TrackState {
    Epoch latest = 0;
    Epoch finished = 0;
    bool abandoned = false;  ///< Its stream has gone, and the host has not waited for all of its work.
  };

  void start_epoch(Position& stream);
  Track find_track(const Position& stream);
  void finish(Tick tick);

  std::vector<TrackState> tracks_ = std::vector<TrackState>(1);
  std::vector<Track> idle_;
  std::uint64_t host_waits_ = 0;
};

}  // namespace xpsim::simulated
